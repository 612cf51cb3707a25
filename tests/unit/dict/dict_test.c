// Dictionaries, samples, and the families of macros.
#include "api/family.h"
#include "base/file.h"
#include "dict/dictionary.h"
#include "dict/samples.h"
#include "tests/unit/support/test.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct arena arena;
static char folder[] = "/tmp/callfuzz-dict-XXXXXX";

static const char *write_file(const char *name, const char *text)
{
    const char *path = arena_format(&arena, "%s/%s", folder, name);
    assert_true(file_make_folder(
        arena_format(&arena, "%.*s", (int)(file_name(path) - path - 1), path), NULL));
    assert_true(file_write(path, text, strlen(text), NULL));
    return path;
}

// The words as a dictionary again, or the error.
static const char *read_back(const char *name)
{
    struct dictionary dictionary = {0};
    struct error error;
    struct buffer text = {0};
    if (!dictionary_read(&arena, name, &dictionary, &error))
        return arena_format(&arena, "%s", error.text + strlen(folder) + 1);
    for (uint32_t i = 0; i < dictionary.count; i++)
        dictionary_print_word(&text, dictionary.words[i]);
    const char *copy = arena_format(&arena, "%s", buffer_text(&text));
    buffer_free(&text);
    return copy;
}

static void dictionaries_are_read_as_afl_reads_them(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\"a\"\nkey = \"b c\"\n", "\"a\"\n\"b c\"\n"},
        {"\xef\xbb\xbf# note\r\n\r\n  k_1=\"a\"  \r\n\"b\" # note", "\"a\"\n\"b\"\n"},
        {"\"a\"\r\"b\"\r", "\"a\"\n\"b\"\n"},
        {"\"\\x00\\xFF\\\\\\\"\"\n\"\"\n\"a\"b\"", "\"\\x00\\xff\\\\\\\"\"\n\"a\\\"b\"\n"},
        {"# c\r\"a\" # the \"first\"\r\"b\"\n", "\"a\"\n\"b\"\n"},
        {"low@0=\"a\"\nhigh@2=\"b\"\n", "\"a\"\n"},
        {"k\xc2\xa0=\xc2\xa0\"a\"\xe2\x80\x8b\n\xef\xbb\xbf\"b\"", "\"a\"\n\"b\"\n"},
        {"\xe2\x80\x9cx\xe2\x80\x9d", "d:1:1: this is a curly quote; write a straight one"},
        {"\"a\"\n\"b\n", "d:2:1: this word has no closing quote"},
        {"\"a\\n\"", "d:1:3: the escapes are \\\\, \\\" and \\x with two hex digits"},
        {"\"a\\\"", "d:1:3: the escapes are \\\\, \\\" and \\x with two hex digits"},
        {"\"a\", ", "d:1:4: expected the end of the line; a line has one word"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(read_back(write_file("d", cases[i][0])), cases[i][1]);
    const char *levels = write_file("d", "a@1=\"a\"\nb@2=\"b\"\n");
    assert_string_equal(read_back(arena_format(&arena, "%s@1", levels)), "\"a\"\n");
    assert_non_null(strstr(read_back(write_file("d", arena_format(&arena, "\"%1025s\"", ""))),
                           "1,024 bytes at most"));
    write_file("words/1", "raw\n");
    assert_string_equal(read_back(arena_format(&arena, "%s/words", folder)), "\"raw\\x0a\"\n");
}

static unsigned count_picks(struct samples *samples, const struct function *function,
                            const char *parameter, char first)
{
    struct rng rng = {1};
    struct sample sample;
    unsigned count = 0;
    for (int i = 0; i < 1000; i++) {
        assert_true(samples_pick(samples, &rng, function, parameter, (struct word){0}, &sample));
        count += sample.word->bytes[0] == (uint8_t)first;
    }
    return count;
}

static void samples_go_where_they_have_paid(void **state)
{
    (void)state;
    for (int letter = 'a'; letter <= 'j'; letter++)
        write_file(arena_format(&arena, "data/%c", letter), (char[]){(char)letter, 0});
    write_file("data/@key/k", "k");
    struct samples samples = {0};
    assert_true(samples_load(&samples, folder, NULL));
    struct function parse = {.hash = 1}, other = {.hash = 2};
    struct sample first;
    assert_true(samples_pick(&samples, &(struct rng){1}, &parse, "data", (struct word){0}, &first));
    samples_credit(&first);
    assert_in_range(count_picks(&samples, &parse, "data", 'a'), 500, 600);
    assert_int_equal(count_picks(&samples, &other, "data", 'a'), 100);
    assert_int_equal(count_picks(&samples, &other, "data", 'k'), 0);
    assert_in_range(count_picks(&samples, &other, "key", 'k'), 750, 850);
    samples_free(&samples);
}

static void arguments_draw_on_their_own_macros(void **state)
{
    (void)state;
    static const struct constant constants[] = {
        {"DB_OPEN_READ", NULL, 0x100},   {"DB_OPEN_WRITE", NULL, 0x200},
        {"DB_OPEN_SHARED", NULL, 0x400}, {"dbLevelLow", NULL, 0x10001},
        {"dbLevelMid", NULL, 0x10002},   {"dbLevelHigh", NULL, 0x10003},
    };
    struct api *api = api_new(8);
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        api_add_constant(api, &constants[i]);
    struct type type = {.name = "int"};
    struct rng rng = {1};
    uint64_t bits = 0, flags_seen = 0;
    for (int i = 0; i < 200; i++) {
        assert_true(family_draw(api, &rng, "db_open", "flags", &type, &bits));
        assert_int_equal(bits & ~0x700U, 0);
        flags_seen |= 1U << (bits >> 8);
        assert_true(family_draw(api, &rng, "db_tune", "levels", &type, &bits));
        assert_in_range(bits, 0x10001, 0x10003);
        assert_true(family_draw_sibling(api, &rng, &bits));
        assert_in_range(bits, 0x10001, 0x10003);
    }
    assert_int_equal(flags_seen, 0xfe);
    assert_false(family_draw(api, &rng, "db_tune", "width", &type, &bits));
    assert_false(family_draw_sibling(api, &rng, &(uint64_t){5}));
    api_free(api);
}

static bool is_flags(const char *name, struct member *items, uint32_t count)
{
    return family_is_flags(
        &(struct type){.name = name, .members = &(struct members){items, count}});
}

static void only_enums_of_bits_are_flags(void **state)
{
    (void)state;
    struct member items[] = {{.value = 0}, {.value = 1}, {.value = 2}, {.value = 4}, {.value = 3}};
    assert_false(is_flags("kind", items, 3));
    assert_true(is_flags("kind", items, 4));
    assert_false(is_flags("kind", items, 5));
    assert_false(is_flags("kind", items + 1, 1));
    assert_true(is_flags("open_flags", items + 1, 1));
    assert_false(is_flags("kind", items + 1, 2));
    assert_true(is_flags("open_options", items + 1, 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dictionaries_are_read_as_afl_reads_them),
        cmocka_unit_test(samples_go_where_they_have_paid),
        cmocka_unit_test(arguments_draw_on_their_own_macros),
        cmocka_unit_test(only_enums_of_bits_are_flags),
    };
    if (!mkdtemp(folder))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    file_empty_folder(folder);
    rmdir(folder);
    arena_free(&arena);
    return failures;
}
