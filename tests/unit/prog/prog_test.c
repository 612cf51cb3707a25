// Editing programs and values in memory, and the checks that text cannot reach.
#include "prog/text/text.h"
#include "prog/value.h"
#include "tests/unit/support/forms.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/toy.h"

#include <string.h>

static struct prog prog;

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
    return 0;
}

static void parse(const char *text)
{
    assert_true(text_parse(&prog, "t", text, strlen(text), NULL));
}

static void assert_prints(const struct prog *printed, const char *expected)
{
    struct buffer text = {0};
    text_print(printed, &text);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static void assert_invalid(const char *message)
{
    struct error error;
    assert_false(prog_validate(&prog, &error));
    assert_string_equal(error.text, message);
}

static void a_copy_outlives_its_original(void **state)
{
    (void)state;
    struct prog copy = {0};
    struct buffer text = {0};
    assert_true(prog_load(&prog, EVERYTHING_PATH, NULL));
    text_print(&prog, &text);
    prog_copy(&copy, &prog);
    prog_free(&prog);
    assert_prints(&copy, buffer_text(&text));
    forms_assert_lossless(&copy);
    prog_free(&copy);
    buffer_free(&text);
}

static void references_follow_insertion_and_removal(void **state)
{
    (void)state;
    parse("<0> load int = 1  <1> load int = 2  <2> load toy_point = {y: <0>}\n"
          "<3> call toy_swap ? (<2>)  <4> call toy_twice (<1>)");
    assert_int_equal(prog_target(&prog)->index, 3);
    prog_remove(&prog, prog.stmts[0]);
    assert_prints(&prog, "<0> load int = 2\n<1> call toy_twice (<0>)\n");
    uint32_t at = 0;
    prog_insert_file(&prog, &at, FILE_STREAM, NULL);
    assert_prints(&prog, "<0> file write as stream\n<1> load int = 2\n<2> call toy_twice (<1>)\n");
    assert_int_equal(prog_target(&prog)->index, 2);
}

static void bytes_keep_their_meaning_as_items(void **state)
{
    (void)state;
    parse("load short[4] = const \"\\001\\000\\002\"");
    value_set_int(value_item(&prog.stmts[0]->value, &prog.arena, 3), 9);
    assert_prints(&prog, "<0> load short[4] = {const 1, const 2, {}, 9}\n");
}

static void what_could_not_be_decoded_is_invalid(void **state)
{
    (void)state;
    prog_clear(&prog);
    assert_invalid("the program has no statement");

    parse("<0> load int = 1 <1> load int = <0>");
    prog.stmts[0]->value = prog.stmts[1]->value;
    assert_invalid("statement 0: it refers to a statement that does not come before it");

    parse("<0> load int = 1 assert non_null(<0>)");
    prog.stmts[1]->variant = TEST_EQ;
    assert_invalid("statement 1: the statement is malformed");

    parse("load int = 1");
    prog.stmts[0]->value.domain = DOMAIN_INDEX;
    assert_invalid("statement 0: a value of int is malformed");

    parse("load toy_point = {x: 1}");
    prog.stmts[0]->value.domain = DOMAIN_FIXED;
    assert_invalid("statement 0: a value of toy_point is malformed");

    parse("load char[] = \"abc\"");
    prog.stmts[0]->value.bytes[1] = 0;
    assert_invalid("statement 0: this is no value for char[]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_outlives_its_original),
        cmocka_unit_test(references_follow_insertion_and_removal),
        cmocka_unit_test(bytes_keep_their_meaning_as_items),
        cmocka_unit_test(what_could_not_be_decoded_is_invalid),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
