// What names suggest, and how alike two are.
#include "api/code.h"
#include "api/lexicon.h"
#include "api/names.h"
#include "base/memory.h"
#include "tests/unit/support/test.h"

#include <string.h>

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
        {MEANING_NUMBER_OF, "kNumColours", "numeric"},
        {MEANING_VALIDITY_TEST, "IsValid", "invalidate"},
        {MEANING_RELEASE, "a::Door::~Door", "a::Close::size(Free&)"},
        {MEANING_PRODUCER, "a::Door::Door(int)", "a::Door::Doors"},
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
    assert_int_equal(name_overlap("geo::Map::setName(Map&)", "geo::Map::getName()const"), 1);
    assert_int_equal(name_shared_start("x_read_end", "X_READ_ENTRY"), 9);
    assert_int_equal(name_shared_run("free_reader", "newReader"), 6);
}

static void names_of_cxx_have_parts(void **state)
{
    (void)state;
    struct arena arena = {0};
    assert_string_equal(name_stem(&arena, "a::B<f(int)>::operator()(c::D)const"),
                        "a::B<f(int)>::operator()");
    assert_string_equal(name_own_part("a::B<c::D>::operator<(c::D)"), "operator<(c::D)");
    assert_true(name_matches("a::B::get", "a::B::get(int)const"));
    assert_true(name_matches("a::B::operator[]", "a::B::operator[](int)"));
    assert_false(name_matches("a::B::get(int)", "a::B::get(int)const"));
    assert_string_not_equal(name_for_file(&arena, "a::operator/"),
                            name_for_file(&arena, "a::operator*"));
    assert_null(strpbrk(name_for_file(&arena, "a::operator/(b, c)"), "/ ,:"));
    arena_free(&arena);
}

static void only_known_blanks_are_filled(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct blanks blanks = {.extras = "x, y"};
    words_add(&arena, &blanks.arguments, "$1");
    words_add(&arena, &blanks.locals, "text");
    assert_string_equal(code_fill(&arena, "f($0, @0, @1$.)", &blanks), "f($1, text, @1, x, y)");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_have_their_meanings),
        cmocka_unit_test(likeness_sets_case_aside),
        cmocka_unit_test(names_of_cxx_have_parts),
        cmocka_unit_test(only_known_blanks_are_filled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
