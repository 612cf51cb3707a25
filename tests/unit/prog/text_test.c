// The text form: what may be written, what it prints as, and what is said of mistakes.
#include "base/file.h"
#include "base/rng.h"
#include "prog/text/text.h"
#include "prog/value.h"
#include "tests/unit/support/forms.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/toy.h"

#include <stdlib.h>
#include <string.h>

static struct prog prog;
static struct buffer text;
static struct error error;

static int set_up(void **state)
{
    (void)state;
    prog.api = toy_api();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    api_free(prog.api);
    prog_free(&prog);
    buffer_free(&text);
    return 0;
}

// Checks how the last statement prints, after its number.
static void assert_ends_as(struct prog *parsed, const char *source, size_t size, const char *last)
{
    if (!text_parse(parsed, "t", source, size, &error))
        fail_msg("%s\n%s", error.text, source);
    forms_assert_lossless(parsed);
    struct buffer line = {0};
    text_print_stmt(parsed->stmts[parsed->count - 1], &line);
    assert_string_equal(strchr(buffer_text(&line), ' ') + 1, last);
    buffer_free(&line);
}

static void assert_refused(const char *source, const char *message)
{
    if (text_parse(&prog, "t", source, strlen(source), &error))
        fail_msg("accepted: %.200s", source);
    assert_string_equal(error.text, message);
}

static void everything_prints_as_it_was_written(void **state)
{
    (void)state;
    struct buffer printed = {0};
    assert_true(file_read(EVERYTHING_PATH, LIMIT_TEXT_SIZE, &text, NULL));
    if (!prog_load(&prog, EVERYTHING_PATH, &error))
        fail_msg("%s", error.text);
    text_print(&prog, &printed);
    assert_string_equal(buffer_text(&printed), buffer_text(&text));
    forms_assert_lossless(&prog);
    buffer_free(&printed);
}

static void other_spellings_mean_the_same(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"load unsigned = 0x10u;", "load unsigned int = 16"},
        {"load long int = 010", "load long = 8"},
        {"load int /* c */ = TOY_FLAG_A | TOY_FLAG_B | 'a'", "load int = 101"},
        {"load int = 0xffffffff", "load int = -1"},
        {"load bool = true", "load _Bool = 1"},
        {"load enum toy_colour = 6", "load enum toy_colour = 6"},
        {"load float = 1.5f", "load float = 1.5"},
        {"load double = 0x1p-1074", "load double = 4.94066e-324"},
        {"load char const * const * = NULL", "load const char*const* = null"},
        {"load FILE * * = 0", "load FILE** = null"},
        {"load const int (**)[2] = null", "load const int(**)[2] = null"},
        {"load int (*const*)(int, void *) = null", "load int(*const*)(int,void*) = null"},
        {"load char[] = \"a\" \"\\x62\\143\"", "load char[] = \"abc\""},
        {"load char[] = \"a\\0b\"", "load char[4] = \"a\\000b\""},
        {"load char[] = {'}', '\\'',}\n", "load char[2] = \"}'\""},
        {"load int[] = [1, 2]", "load int[2] = {1, 2}"},
        {"load int[] = {3: 1}", "load int[4] = {3: 1}"},
        {"load double[] = {\"}\", 1}", "load double[2] = {0: \"}\", 1: 1}"},
        {"load int[3] = {0: 1, 1: {}, 2: {}}", "load int[3] = {0: 1}"},
        {"load float[2] = {0: 1, 1: const \"\"}", "load float[2] = {0: 1}"},
        {"load char*[] = {null, null}", "load char*[2] = {}"},
        {"load toy_point = {.y = 2, .x = 1}", "load toy_point = {x: 1, y: 2}"},
        {"load toy_point = {1, 2}", "load toy_point = {x: 1, y: 2}"},
        {"load struct toy_shape = {width: 3}",
         "load struct toy_shape = {_anon0: {_anon0: {width: 3}}}"},
        {"<7> load toy_json* = null load int = <7>[ child . type ]",
         "load int = <0>[0.child.0.type]"},
        {"<0> load struct toy_shape = {} load int = <0>[ grid. 1.2]", "load int = <0>[grid.1.2]"},
        {"<0> load toy_json = {} update <0>[next] = <0>", "update <0>[next] = &<0>"},
        {"file write as path", "file write"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_ends_as(&prog, cases[i][0], strlen(cases[i][0]), cases[i][1]);
}

static void a_list_of_characters_ends_at_its_brace(void **state)
{
    (void)state;
    static const char source[] = "load char[] = {'a'}\n<1> load int = 1";
    assert_true(text_parse(&prog, "t", source, strlen(source), &error));
    assert_int_equal(prog.stmts[0]->value.kind, VALUE_BYTES);
}

static void any_editors_file_is_read(void **state)
{
    (void)state;
    static const char *const sources[] = {
        "\xef\xbb\xbf<0> load int = 1\r\n\r\n<1> load int = <0>\r\n",
        "# one\r<0> load int = 1 // two\r<1> load int = <0>",
        "\n\t/* one\n*/<0>\xc2\xa0load\xc2\xa0int\xc2\xa0= 1\n  \n<1> load int =\n <0> // end",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        assert_ends_as(&prog, sources[i], strlen(sources[i]), "load int = <0>");
    static const char utf16[] = "\xff\xfe"
                                "f\0i\0l\0e\0 \0w\0r\0i\0t\0e\0\r\0\n";
    assert_ends_as(&prog, utf16, sizeof utf16, "file write");
}

static void names_that_could_confuse_do_not(void **state)
{
    (void)state;
    struct prog odd = {
        .api = header_api("enum word { len, in, callback };\n"
                          "struct nest { struct { union { int a; }; union { int b; }; };\n"
                          "              union { int c; }; struct nest *next; };\n"
                          "typedef int triple[3];\n"
                          "typedef float quad __attribute__((vector_size(16)));\n"
                          "void f(enum word, struct nest *, triple *, quad);\n")};
    static const char *const cases[][2] = {
        {"load enum word = len in len..in", "load enum word = len in len..in"},
        {"load struct nest = {c: 1}", "load struct nest = {_anon1: {c: 1}}"},
        {"<0> load struct nest = {} load int = <0>[next.b]",
         "load int = <0>[next.0._anon0._anon1.b]"},
        {"load triple = {1, 2}", "load triple = {1, 2}"},
        {"load quad = \"abc\"", "load quad = \"abc\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_ends_as(&odd, cases[i][0], strlen(cases[i][0]), cases[i][1]);
    api_free(odd.api);
    prog_free(&odd);
}

static void mistakes_are_placed_and_explained(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"// nothing\n", "t:1:1: there is no statement in this file"},
        {"\r\n\r\n <0> laod int = 1",
         "t:3:6: expected load, call, update, assert, file, repeat, enter or argument, not "
         "\"laod\"; did you mean load?"},
        {"\xef\xbb\xbf/* \xc3\xa9 */ call toy_ad ()",
         "t:1:14: the library has no function toy_ad; did you mean toy_add?"},
        {"load toy_pont = {}", "t:1:6: unknown type \"toy_pont\"; did you mean toy_point?"},
        {"load double int = 1", "t:1:6: unknown type \"double int\""},
        {"\033[1mload", "t:1:1: this is a terminal's colour code; save the text without them"},
        {"load char[] = \xe2\x80\x9cx\xe2\x80\x9d",
         "t:1:15: this is a curly quote; write a straight one"},
        {"load int 1", "t:1:6: expected a type and then \"=\""},
        {"load int =", "t:1:11: expected a number before the end of the file"},
        {"load int = 1.5", "t:1:12: a whole number is needed here"},
        {"load int8_t = 256", "t:1:15: the number does not fit in int8_t"},
        {"load int = 0xffffffffffffffffffffffffffffffff", "t:1:12: this number is too large"},
        {"load float = 1e39", "t:1:14: this number is too large for its type"},
        {"load int = TOY_GREN",
         "t:1:12: TOY_GREN is no integer constant of the library; did you mean TOY_GREEN?"},
        {"load int = 5 in 0..4", "t:1:1: the number is outside its range"},
        {"load char[] = \"abc\n\"", "t:1:15: this has no closing quote on its line"},
        {"load char[] = \"a\\q\"", "t:1:17: unknown escape; write a backslash as \\\\"},
        {"load char[2] = \"abc\"", "t:1:1: the value is too long for its array"},
        {"load char* = \"abc\"", "t:1:14: a pointer cannot hold a string; load it as char[], then "
                                 "its address as &<n>"},
        {"load int = 1 /* open", "t:1:14: this comment has no end"},
        {"load toy_counter = {}",
         "t:1:1: toy_counter has no size, so it cannot be loaded; get one from a call"},
        {"load struct toy_shape = {widht: 1}",
         "t:1:26: struct toy_shape has no field widht; did you mean width?"},
        {"load toy_point = {x: 1, x: 2}", "t:1:26: this member was given already"},
        {"load union toy_number = {1, 2}",
         "t:1:1: only one member of union toy_number can be given"},
        {"<0> load int = 1\n<0> load int = 2", "t:2:2: an earlier statement is <0> already"},
        {"call toy_not (<1>)", "t:1:15: no earlier statement is <1>"},
        {"call toy_not ()", "t:1:1: toy_not takes 1 argument, not 0"},
        {"<0> load char[] = \"\"\ncall toy_length (<0>)",
         "t:2:1: argument 0 of toy_length is const char*, not char[]; load its address first"},
        {"<0> call toy_token_get ()\ncall toy_ticket_check (<0>)",
         "t:2:1: argument 0 of toy_ticket_check is toy_ticket, not toy_token"},
        {"<0> load double = 1\nassert non_null(<0>)",
         "t:2:1: this test takes integers or pointers, not double"},
        {"<0> load struct toy_bits = {}\nload void* = &<0>[wide]",
         "t:2:1: wide is a bit-field, and has no address"},
        {"<0> load int[2] = {}\nload int = <0>[2]",
         "t:2:1: element 2 is past the end of the array"},
        {"<0> load int = 1 <1> load int[<0>] = {}\nload int = <1>[4194304]",
         "t:2:1: element 4194304 is past the end of the array"},
        {"<0> load char[] = \"ab\"\nload char = <0>[1]",
         "t:2:1: a path cannot enter a string, whose length may change"},
        {"<0> load long[1] = {} load void* = &<0>\nload long(*)[] = null",
         "t:2:1: the library does not use the type long[]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static const char *repeat(const char *before, const char *piece, size_t times, const char *after)
{
    text.size = 0;
    buffer_format(&text, "%s", before);
    for (size_t i = 0; i < times; i++)
        buffer_append(&text, piece, strlen(piece));
    buffer_format(&text, "%s", after);
    return buffer_text(&text);
}

// The text is accepted with `most` pieces, and refused with one more.
static void assert_limit(const char *before, const char *piece, size_t most, const char *after,
                         const char *message)
{
    const char *source = repeat(before, piece, most, after);
    if (!text_parse(&prog, "t", source, text.size, &error))
        fail_msg("%s", error.text);
    forms_assert_lossless(&prog);
    assert_refused(repeat(before, piece, most + 1, after), message);
}

static void limits_are_exact(void **state)
{
    (void)state;
    assert_limit("", "file write\n", LIMIT_STATEMENTS, "",
                 "t:4097:1: a program may have 4096 statements at most");
    assert_limit("load int", "*", LIMIT_NESTING, " = null",
                 "t:1:1: a type may have 32 stars at most");
    assert_limit("<0> load toy_json = {}\nload void* = <0>[next", ".0.next", 15, "]",
                 "t:2:130: a path may have 32 steps at most");
    assert_limit("<0> load int = 1\nload int[1", " * <0>", LIMIT_FACTORS, "] = {}",
                 "t:2:32: a length may have 3 factors at most");
    assert_limit("<0> load int = 1\nload int*[] = {", "null,", LIMIT_VALUES - 1, "&<0>}",
                 "t:2:163856: a list may have 32768 items at most, and all lists 524288");
    assert_limit("load char[] = const \"", "a", LIMIT_FILE_SIZE - 1, "\"",
                 "t:1:1: a value must have fewer than 1048576 bytes");
    assert_limit("load long[] = {", "1,", LIMIT_FILE_SIZE / sizeof(long) - 1, "}",
                 "t:1:15: a value must have fewer than 1048576 bytes");
    assert_limit("load int[1", " * 2", 22, "] = {}",
                 "t:1:1: an object may have 16777216 bytes at most");
    assert_refused(repeat("<0> load int = 1\ncall toy_add (", "<0>,", LIMIT_ARGUMENTS, "<0>)"),
                   "t:2:526: a call may have 128 arguments at most");
    assert_refused(repeat("", " ", LIMIT_TEXT_SIZE, "file write"),
                   "t:1:1: a text may have 8388608 bytes at most");
}

static void values_nest_to_the_limit(void **state)
{
    (void)state;
    struct prog deep = {
        .api = header_api(repeat("typedef void *deep", "[1]", LIMIT_NESTING, "; void f(deep *);"))};
    for (size_t depth = LIMIT_NESTING; depth <= LIMIT_NESTING + 1; depth++) {
        bool fits = depth == LIMIT_NESTING;
        repeat(fits ? "<0> load int = 1 load deep = " : "<0> load int = 1 load deep[] = ", "{",
               depth, "&<0>");
        for (size_t i = 0; i < depth; i++)
            buffer_append(&text, "}", 1);
        assert_int_equal(text_parse(&deep, "t", buffer_text(&text), text.size, &error), fits);
        if (fits)
            forms_assert_lossless(&deep);
    }
    assert_string_equal(error.text, "t:1:64: values may nest 32 deep at most");
    api_free(deep.api);
    prog_free(&deep);
}

// Copies a run of one text over a run of another, or changes one byte.
static void damage(struct buffer *out, const struct buffer *whole, struct rng *rng)
{
    uint32_t at = rng_below(rng, (uint32_t)out->size);
    uint32_t from = rng_below(rng, (uint32_t)whole->size);
    size_t size = rng_scaled(rng, 4);
    if (rng_percent(rng, 30))
        out->data[at] = rng_percent(rng, 80) ? '0' + rng_below(rng, 10) : (uint8_t)rng_next(rng);
    else
        memcpy(out->data + at, whole->data + from,
               MIN_OF(size, MIN_OF(out->size - at, whole->size - from)));
}

static void any_text_is_refused_or_valid(void **state)
{
    (void)state;
    struct rng rng = {1};
    struct buffer whole = {0};
    assert_true(file_read(EVERYTHING_PATH, LIMIT_TEXT_SIZE, &whole, NULL));
    unsigned accepted = 0;
    for (unsigned round = 0; round < 1500; round++) {
        text.size = 0;
        buffer_append(&text, whole.data, whole.size);
        damage(&text, &whole, &rng);
        if (rng_percent(&rng, 20))
            text.size = rng_below(&rng, (uint32_t)text.size);
        // A block of the exact size lets ASan see a read past the end.
        char *exact = memcpy(memory_alloc(text.size), text.data, text.size);
        if (text_parse(&prog, "t", exact, text.size, &error)) {
            forms_assert_lossless(&prog);
            accepted++;
        } else {
            assert_memory_equal(error.text, "t:", 2);
        }
        free(exact);
    }
    assert_in_range(accepted, 50, 1000);
    buffer_free(&whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everything_prints_as_it_was_written),
        cmocka_unit_test(other_spellings_mean_the_same),
        cmocka_unit_test(a_list_of_characters_ends_at_its_brace),
        cmocka_unit_test(any_editors_file_is_read),
        cmocka_unit_test(names_that_could_confuse_do_not),
        cmocka_unit_test(mistakes_are_placed_and_explained),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(values_nest_to_the_limit),
        cmocka_unit_test(any_text_is_refused_or_valid),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
