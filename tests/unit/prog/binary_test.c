// The binary form: its bytes, and what becomes of a file that is edited or is for another library.
#include "base/rng.h"
#include "prog/binary.h"
#include "prog/text/text.h"
#include "prog/value.h"
#include "tests/unit/support/forms.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/toy.h"

#include <stdlib.h>
#include <string.h>

static struct prog prog;
static struct buffer everything, binary;
static struct error error;

static int set_up(void **state)
{
    (void)state;
    prog.api = toy_api();
    return prog_load(&prog, EVERYTHING_PATH, NULL) && binary_encode(&prog, &everything, NULL) ? 0
                                                                                              : -1;
}

static int tear_down(void **state)
{
    (void)state;
    api_free(prog.api);
    prog_free(&prog);
    buffer_free(&everything);
    buffer_free(&binary);
    return 0;
}

static void parse(struct prog *parsed, const char *text)
{
    if (!text_parse(parsed, "t", text, strlen(text), &error))
        fail_msg("%s", error.text);
}

static void pack(struct prog *parsed, const char *text)
{
    parse(parsed, text);
    assert_true(binary_encode(parsed, &binary, NULL));
}

// From a block of the exact size, so that ASan sees a read past the end.
static bool unpack(struct prog *decoded)
{
    uint8_t *exact = memcpy(memory_alloc(binary.size), binary.data, binary.size);
    bool accepted = binary_decode(decoded, exact, binary.size, &error);
    free(exact);
    return accepted;
}

static void copy_everything(void)
{
    binary.size = 0;
    buffer_append(&binary, everything.data, everything.size);
}

static void assert_prints(const char *expected)
{
    struct buffer text = {0};
    text_print(&prog, &text);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static void assert_said(const char *part)
{
    if (!strstr(error.text, part))
        fail_msg("no \"%s\" in: %s", part, error.text);
}

// The example in docs/reference/formats.md. A change here would orphan every corpus.
static void the_bytes_are_as_documented(void **state)
{
    (void)state;
    static const uint8_t expected[] = {
        0xcf, 0x46, 0x5a, 0x01, 0x22, 0x00, 0x00, 0x00, 0x95, 0x36, 0x09, 0xc7, 0x2c, 0x37,
        0x25, 0x45, 0x02, 0xad, 0x13, 0x8b, 0x11, 0x10, 0xd4, 0x00, 0x37, 0xd0, 0x17, 0x7c,
        0xff, 0xa9, 0xdd, 0x91, 0xa0, 0xf5, 0x05, 0x00, 0x00, 0x04, 0x09, 0x00, 0x21, 0x21,
        0x02, 0x12, 0x09, 0x01, 0x04, 0x09, 0x01, 0x00, 0x05, 0x00, 0x00, 0x00};
    pack(&prog, "<0> load int = 5 in 1..9\n<1> call toy_twice ? (<0>)");
    assert_int_equal(binary.size, sizeof expected);
    assert_memory_equal(binary.data, expected, sizeof expected);
}

static void an_edited_payload_is_folded_and_measured(void **state)
{
    (void)state;
    pack(&prog,
         "load int8_t = 1 in -2..2  load int8_t = 1 non_zero  load bool = 0\n"
         "load int = const 4  load char[] = \"a\" capacity 3  load char[] = \"abc\" capacity 3");
    static const uint8_t payload[] = {4, 0, 0xff, 'x', 'y', 'z', 'x', 0, 'z'};
    assert_int_equal(binary.size - forms_payload_start(&binary), sizeof payload);
    memcpy(binary.data + forms_payload_start(&binary), payload, sizeof payload);
    assert_true(unpack(&prog));
    assert_prints("<0> load int8_t = -1 in -2..2\n<1> load int8_t = 1 non_zero\n"
                  "<2> load _Bool = 1\n<3> load int = const 4\n"
                  "<4> load char[] = \"xyz\" capacity 3\n<5> load char[] = \"x\" capacity 3\n");
}

static void any_payload_gives_a_valid_program(void **state)
{
    (void)state;
    struct rng rng = {1};
    copy_everything();
    for (unsigned round = 0; round < 150; round++) {
        for (size_t i = forms_payload_start(&binary); i < binary.size; i++)
            binary.data[i] = (uint8_t)(round < 2 ? 0 - round : rng_next(&rng));
        if (!unpack(&prog))
            fail_msg("%s", error.text);
        forms_assert_lossless(&prog);
    }
}

static void any_other_edit_is_refused(void **state)
{
    (void)state;
    for (size_t bit = 0; bit < forms_payload_start(&everything) * 8; bit++) {
        copy_everything();
        binary.data[bit / 8] ^= 1U << bit % 8;
        assert_false(unpack(&prog));
    }
    copy_everything();
    buffer_append(&binary, "", 1);
    assert_false(unpack(&prog));
    for (binary.size = 0; binary.size < everything.size; binary.size++)
        assert_false(unpack(&prog));
    assert_said("the program is damaged");
}

static void any_rehashed_skeleton_is_refused_or_valid(void **state)
{
    (void)state;
    struct rng rng = {1};
    uint32_t skeleton_size = (uint32_t)forms_payload_start(&everything) - WIRE_HEADER_SIZE;
    unsigned accepted = 0;
    for (unsigned round = 0; round < 3000; round++) {
        copy_everything();
        for (uint32_t edits = 1 + rng_below(&rng, 3); edits > 0; edits--)
            binary.data[WIRE_HEADER_SIZE + rng_below(&rng, skeleton_size)] ^=
                (uint8_t)(1 + rng_scaled(&rng, 8));
        forms_rehash(&binary);
        if (unpack(&prog)) {
            forms_assert_lossless(&prog);
            accepted++;
        }
    }
    assert_in_range(accepted, 50, 1500);
}

static void a_newer_version_is_named(void **state)
{
    (void)state;
    copy_everything();
    binary.data[WIRE_MAGIC_SIZE] = WIRE_VERSION + 1;
    assert_false(unpack(&prog));
    assert_said("format version 2, from a newer callfuzz");
}

static void a_program_outlives_changes_that_do_not_touch_it(void **state)
{
    (void)state;
    static const char *const versions[][2] = {
        {"long g(void); typedef struct s { int a; } s; int f(s renamed);", NULL},
        {"struct s { int a; }; int g(struct s);", "that is not in api.json"},
        {"struct s { int a; }; long f(struct s);", "expects a different f"},
        {"struct s { float a; }; int f(struct s);", "expects a different struct s"},
    };
    struct prog first = {.api = header_api("struct s { int a; }; int f(struct s);")};
    pack(&first, "<0> load struct s = {a: 1} call f (<0>)");
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        struct prog later = {.api = header_api(versions[i][0])};
        assert_int_equal(unpack(&later), !versions[i][1]);
        if (versions[i][1])
            assert_said(versions[i][1]);
        api_free(later.api);
        prog_free(&later);
    }
    api_free(first.api);
    prog_free(&first);
}

static void a_program_too_large_as_a_whole_is_not_encoded(void **state)
{
    (void)state;
    parse(&prog, "load char[] = \"\" capacity 600000 load char[] = \"\" capacity 600000");
    assert_false(binary_encode(&prog, &binary, &error));
    assert_said("too large");

    prog_clear(&prog);
    for (uint32_t at = 0; at <= LIMIT_ITEMS / LIMIT_VALUES;) {
        struct stmt *array = prog_insert_array(&prog, &at, api_type(prog.api, "int"), LIMIT_VALUES);
        value_set_int(value_item(&array->value, &prog.arena, LIMIT_VALUES - 1), 1);
    }
    assert_true(prog_validate(&prog, NULL));
    assert_false(binary_encode(&prog, &binary, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_are_as_documented),
        cmocka_unit_test(an_edited_payload_is_folded_and_measured),
        cmocka_unit_test(any_payload_gives_a_valid_program),
        cmocka_unit_test(any_other_edit_is_refused),
        cmocka_unit_test(any_rehashed_skeleton_is_refused_or_valid),
        cmocka_unit_test(a_newer_version_is_named),
        cmocka_unit_test(a_program_outlives_changes_that_do_not_touch_it),
        cmocka_unit_test(a_program_too_large_as_a_whole_is_not_encoded),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
