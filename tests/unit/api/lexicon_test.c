// What names suggest, and how alike two are.
#include "api/lexicon.h"
#include "api/names.h"
#include "base/memory.h"
#include "tests/unit/support/test.h"

static void names_have_their_meanings(void **state)
{
    (void)state;
    static const struct {
        enum meaning meaning;
        const char *has, *lacks;
    } cases[] = {
        {MEANING_AMOUNT, "SRC_LEN2", "lens"},
        {MEANING_AMOUNT, "buflen", "silent"},
        {MEANING_INIT, "XMLInitParser", "reinit"},
        {MEANING_PREPARATION, "x_initialise", "x_new"},
        {MEANING_RELEASE, "x_cleanup", "x_freeze"},
        {MEANING_TEARDOWN, "x_free", "x_close"},
        {MEANING_LIMIT, "textend", "backend"},
        {MEANING_SUCCESS, "X_OK", "X_NOT_OK"},
        {MEANING_TEST_EXTENT, "imageWidth", "widths"},
        {MEANING_TEST_SENTINEL, "kColourEnd", "kAppend"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (!name_means(cases[i].has, cases[i].meaning) ||
            name_means(cases[i].lacks, cases[i].meaning))
            fail_msg("%s is not told from %s", cases[i].has, cases[i].lacks);
}

static void likeness_sets_case_aside(void **state)
{
    (void)state;
    assert_int_equal(name_overlap("x_tree_node_free", "xNewNodeTree"), 2);
    assert_int_equal(name_shared_start("x_read_end", "X_READ_ENTRY"), 9);
    assert_int_equal(name_shared_run("free_reader", "newReader"), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_have_their_meanings),
        cmocka_unit_test(likeness_sets_case_aside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
