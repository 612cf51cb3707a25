// Tables keep their sentinels, and what is read from a field stays its holder's.
#include "prog/refine/refine.h"
#include "prog/text/text.h"
#include "tests/unit/support/laws.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/toy.h"

#include <string.h>

static const char header[] =
    "struct row { const char *name; int kind; const struct row *rows; };\n"
    "#define ROW_LEAF(name) {name, 1, 0}\n"
    "#define ROW_GROUP(name, rows) {name, 2, rows}\n"
    "#define ROW_END {0, -1, 0}\n"
    "struct pair { const char *key; const char *text; };\n"
    "struct tree_options { int version, depth; };\n"
    "#define TREE_OPTIONS_INIT {3, 9}\n"
    "struct node; struct tree { struct node *root, *_spare; };\n"
    "struct tree *tree_new(const struct row *rows); void tree_free(struct tree *tree);\n"
    "int take_marked(const struct row *rows); int take_pairs(const struct pair *pairs);\n"
    "int take_words(char **words); int take_options(struct tree_options *options);\n"
    "int node_size(struct node *node); void node_free(struct node *node);\n";

static const char rules_text[] = "func tree_new[rows] = $terminated\n"
                                 "func take_marked[rows] = $ends_with(ROW_END)\n"
                                 "func take_pairs[pairs] = $terminated\n"
                                 "type pair[text] = $non_null\n"
                                 "func take_words[words] = $terminated\n"
                                 "func take_words[words][&] = $non_null\n";

#define NAME "<0> load char[] = \"a\"; <1> load char* = &<0>\n"
#define TREE "<0> load const struct row* = null; <1> call tree_new (<0>)\n"

enum {
    PROGRAMS = 200,
};

static struct rules *rules_with(struct api *api, const char *text)
{
    struct rules *rules = rules_new(api);
    assert_true(rules_parse(rules, "", text, strlen(text), SOURCE_USER, NULL));
    return rules;
}

static int set_up(void **state)
{
    *state = rules_with(header_api(header), rules_text);
    return 0;
}

static int tear_down(void **state)
{
    struct api *api = ((struct rules *)*state)->api;
    rules_free(*state);
    api_free(api);
    return 0;
}

// The program has this breach, or none for "", and has none once it is refined.
static void expect_breach(const struct rules *rules, const char *text, const char *why)
{
    struct prog prog = {.api = rules->api};
    struct breach breach;
    struct rng rng = {1};
    assert_true(text_parse(&prog, "", text, strlen(text), NULL));
    assert_string_equal(refine_check(&prog, rules, &breach) ? "" : breach.why, why);
    assert_true(refine(&(struct generator){.prog = &prog, .rules = rules, .rng = &rng}));
    assert_true(refine_check(&prog, rules, NULL));
    prog_free(&prog);
}

static void a_missing_sentinel_is_a_breach(void **state)
{
    static const char why[] = "an array has no sentinel";
#define WORDS(array) NAME "<2> load " array "; <3> load char** = &<2>; call take_words ? (<3>)"
    expect_breach(*state, WORDS("char*[] = {<1>, <1>}"), why);
    expect_breach(*state, WORDS("char* = <1>"), why);
    expect_breach(*state, WORDS("char*[3] = {<1>, <1>}"), "");
#define MARKED(rows)                                                                               \
    NAME "<2> call ROW_LEAF (<1>); <3> call ROW_END (); <4> load struct row[3] = " rows            \
         "; <5> load struct row* = &<4>; call take_marked ? (<5>)"
    expect_breach(*state, MARKED("{<2>}"), why);
    expect_breach(*state, MARKED("{<2>, <3>, <2>}"), why);
    expect_breach(*state, MARKED("{<2>, <3>}"), "");
}

static void rules_about_rows_spare_the_sentinel(void **state)
{
#define PAIRS(rows)                                                                                \
    NAME "<2> load struct pair[2] = " rows "; <3> load struct pair* = &<2>; call take_pairs ? "    \
         "(<3>)"
    expect_breach(*state, PAIRS("{{<1>, <1>}}"), "");
    expect_breach(*state, PAIRS("{{<1>, null}}"), "a required pointer is null");
}

static void a_handle_from_a_field_is_borrowed(void **state)
{
    expect_breach(*state, TREE "<2> call tree__root (<1>); call node_size ? (<2>)", "");
    expect_breach(*state,
                  TREE "<2> call tree__root (<1>); call node_free (<2>); call tree_free ? (<1>)",
                  "an object is released or given away by one who does not own it");
    expect_breach(*state,
                  TREE "<2> call tree__root (<1>); call tree_free ? (<1>); call node_size (<2>)",
                  "an object is used after its release");
}

static void defaults_are_only_for_a_new_struct(void **state)
{
#define OPTIONS "<0> load struct tree_options = {}; <1> load struct tree_options* = &<0>\n"
    expect_breach(*state, OPTIONS "call TREE_OPTIONS_INIT (<1>); call take_options ? (<1>)", "");
    expect_breach(*state,
                  OPTIONS "call take_options (<1>); call TREE_OPTIONS_INIT (<1>)\n"
                          "call take_options ? (<1>)",
                  "an initialiser overwrites an object that is in use");
}

// In how many new programs for `target` a function is called.
static unsigned count_uses(const struct rules *rules, const char *target, const char *name)
{
    struct prog prog = {.api = rules->api};
    struct rng rng = {1};
    struct generator generator = {.prog = &prog, .rules = rules, .rng = &rng};
    unsigned uses = 0;
    for (int i = 0; i < PROGRAMS; i++) {
        generate_program(&generator, api_function(rules->api, target));
        uint32_t count = refine(&generator) ? prog.count : 0;
        bool is_used = false;
        for (uint32_t j = 0; j < count; j++)
            is_used |= prog.stmts[j]->function == api_function(rules->api, name);
        uses += is_used;
    }
    prog_free(&prog);
    return uses;
}

static void new_programs_use_the_macros(void **state)
{
    assert_in_range(count_uses(*state, "tree_new", "ROW_GROUP"), PROGRAMS / 4, PROGRAMS);
    assert_in_range(count_uses(*state, "take_marked", "ROW_END"), PROGRAMS * 3 / 4, PROGRAMS);
    assert_in_range(count_uses(*state, "take_options", "TREE_OPTIONS_INIT"), PROGRAMS / 2,
                    PROGRAMS);
}

static void rules_choose_the_fields_that_are_read(void **state)
{
    assert_in_range(count_uses(*state, "node_size", "tree__root"), PROGRAMS / 2, PROGRAMS);
    assert_int_equal(count_uses(*state, "node_size", "tree___spare"), 0);
    struct rules *other = rules_with(((struct rules *)*state)->api,
                                     "type tree[root] = $any\ntype tree[_spare] = $handle\n");
    assert_int_equal(count_uses(other, "node_size", "tree__root"), 0);
    assert_in_range(count_uses(other, "node_size", "tree___spare"), PROGRAMS / 2, PROGRAMS);
    rules_free(other);
}

static void fail_law(const struct laws *laws, const char *law, const char *evidence)
{
    (void)laws;
    fail_msg("%s\n%s", law, evidence);
}

static void mutations_and_shrinking_keep_the_rules(void **state)
{
    struct laws laws = {.rules = *state, .seed = 1, .broken = fail_law};
    laws_check(&laws, 1500);
    assert_in_range(laws.refined, 500, 1500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_sentinel_is_a_breach),
        cmocka_unit_test(rules_about_rows_spare_the_sentinel),
        cmocka_unit_test(a_handle_from_a_field_is_borrowed),
        cmocka_unit_test(defaults_are_only_for_a_new_struct),
        cmocka_unit_test(new_programs_use_the_macros),
        cmocka_unit_test(rules_choose_the_fields_that_are_read),
        cmocka_unit_test(mutations_and_shrinking_keep_the_rules),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
