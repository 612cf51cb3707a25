// The object model: misuse that types and rules show is a breach, and is not generated.
#include "prog/refine/refine.h"
#include "prog/text/text.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/toy.h"

#include <string.h>

static const char header[] =
    "typedef void *tree; typedef void *walker; typedef void *codec;\n"
    "tree tree_new(void); void tree_walk(tree t, walker *w); int walker_next(walker w);\n"
    "codec *codec_new(void); int codec_threads(codec *c, int count);\n"
    "int parse(const char *text, int *used);\n"
    "struct node; struct node *node_new(void); struct node *node_ref(struct node *n);\n"
    "void node_add(struct node *list, struct node *item);\n"
    "int node_open(struct node *n); int node_count(struct node *n); void node_free(struct node "
    "*n);\n"
    "unsigned char level(void); _Bool is_ready(void); unsigned width(void);\n"
    "enum hue { RED, GREEN, BLUE, HUE_COUNT }; void paint(enum hue h);\n"
    "enum side { LEFT, RIGHT, NUM_SIDES }; enum pad { ESC, TAB, NUM_LOCK = 9 };\n"
    "void turn_to(enum side s, enum pad p);\n"
    "enum blend { BLEND_ADD, BLEND_MIN, BLEND_MAX }; void mix(enum blend b);\n"
    "enum step { STEP_GO, STEP_FLUSH, STEP_END }; void go(enum step s);\n"
    "enum key { key_begin_, key_up, key_down, key_end_ }; void press(enum key k);\n";

static const char rules_text[] = "func node_add[item] = $held_by(list)\n"
                                 "func node_ref[$ret] = $borrowed\n"
                                 "func node_open[$ret] = $success(== 0)\n"
                                 "assert level <= 255; assert is_ready <= 1; assert width != -1\n";

static int set_up(void **state)
{
    struct rules *rules = *state = rules_new(header_api(header));
    return !rules_parse(rules, "", rules_text, strlen(rules_text), SOURCE_USER, NULL);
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

static void handles_are_not_mixed_or_made_up(void **state)
{
    expect_breach(*state,
                  "<0> call tree_new ()\n<1> load tree* = &<0>\n<2> call tree_walk ? (<0>, <1>)\n",
                  "one kind of handle is passed as another");
    expect_breach(*state,
                  "<0> load codec[1] = {}\n<1> load codec* = &<0>\n<2> load int = 1\n"
                  "<3> call codec_threads ? (<1>, <2>)\n",
                  "it makes up a handle that only the library makes");
    expect_breach(*state,
                  "<0> call codec_new ()\n<1> load int = 9\n<2> call codec_threads ? (<0>, <1>)\n",
                  "");
}

static void an_output_has_room_for_one(void **state)
{
    expect_breach(*state,
                  "<0> load const char* = null\n<1> load int[2] = {}\n<2> load int* = end(<1>)\n"
                  "<3> call parse ? (<0>, <2>)\n",
                  "a pointer to one thing points to none");
    expect_breach(*state,
                  "<0> load const char* = null\n<1> load int[0] = {}\n<2> load int* = &<1>\n"
                  "<3> call parse ? (<0>, <2>)\n",
                  "a pointer to one thing points to none");
}

static void an_object_may_be_shared_but_not_inside_itself(void **state)
{
    expect_breach(*state,
                  "<0> call node_new ()\n<1> call node_ref (<0>)\n<2> call node_add ? (<0>, <1>)\n",
                  "an object is put inside itself");
    expect_breach(*state,
                  "<0> call node_new ()\n<1> call node_new ()\n<2> call node_add (<0>, <1>)\n"
                  "<3> call node_add ? (<1>, <0>)\n",
                  "an object is put inside itself");
    expect_breach(*state,
                  "<0> call node_new ()\n<1> call node_new ()\n<2> call node_add (<0>, <1>)\n"
                  "<3> call node_add ? (<0>, <1>)\n",
                  "");
}

static unsigned count_status_tests(const struct rules *rules, const char *text)
{
    struct prog prog = {.api = rules->api};
    struct rng rng = {1};
    assert_true(text_parse(&prog, "", text, strlen(text), NULL));
    assert_true(refine(&(struct generator){.prog = &prog, .rules = rules, .rng = &rng}));
    unsigned count = 0;
    for (uint32_t i = 0; i < prog.count; i++)
        count += prog.stmts[i]->kind == STMT_ASSERT && prog.stmts[i]->variant == TEST_EQ;
    prog_free(&prog);
    return count;
}

#define OPENED "<0> call node_new ()\n<1> call node_open (<0>)\n"

static void what_failed_to_open_is_only_released(void **state)
{
    assert_int_equal(count_status_tests(*state, OPENED "<2> call node_count ? (<0>)\n"), 1);
    assert_int_equal(count_status_tests(*state, OPENED "<2> call node_free ? (<0>)\n"), 0);
}

// Refining twice shows that the test is known again, and is not added once more.
static void expect_test(const struct rules *rules, const char *call, const char *test)
{
    struct prog prog = {.api = rules->api};
    struct generator generator = {.prog = &prog, .rules = rules, .rng = &(struct rng){1}};
    struct buffer text = {0};
    assert_true(text_parse(&prog, "", call, strlen(call), NULL));
    assert_true(refine(&generator) && refine(&generator) && prog_validate(&prog, NULL));
    text_print(&prog, &text);
    assert_string_equal(strchr(buffer_text(&text), '\n') + 1, test);
    buffer_free(&text);
    prog_free(&prog);
}

static void an_upper_bound_does_not_wrap_round(void **state)
{
    expect_test(*state, "call level ? ()",
                "<1> load long = const 256\n<2> assert fatal lt(<0>, <1>)\n");
    expect_test(*state, "call is_ready ? ()",
                "<1> load long = const 2\n<2> assert fatal lt(<0>, <1>)\n");
    expect_test(*state, "call width ? ()",
                "<1> load unsigned int = const 4294967295\n<2> assert fatal ne(<0>, <1>)\n");
}

static void a_sentinel_is_no_value(void **state)
{
    const struct rules *rules = *state;
    struct api *api = rules->api;
    assert_true(type_is_sentinel(api_type(api, "enum hue"), 3));
    assert_false(type_is_sentinel(api_type(api, "enum hue"), 0));
    assert_true(type_is_sentinel(api_type(api, "enum side"), 2));
    assert_false(type_is_sentinel(api_type(api, "enum pad"), 9));
    assert_false(type_is_sentinel(api_type(api, "enum blend"), 2));
    assert_false(type_is_sentinel(api_type(api, "enum step"), 2));
    assert_true(type_is_sentinel(api_type(api, "enum key"), 0));
    assert_true(type_is_sentinel(api_type(api, "enum key"), 3));
    struct prog prog = {.api = api};
    struct rng rng = {1};
    unsigned seen = 0;
    for (int i = 0; i < 200; i++) {
        struct value value = {.type = api_type(api, "enum hue")};
        generate_value(&(struct generator){.prog = &prog, .rules = rules, .rng = &rng}, &value,
                       NULL);
        seen |= 1U << value.bits;
    }
    assert_int_equal(seen, 7);
    prog_free(&prog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(handles_are_not_mixed_or_made_up),
        cmocka_unit_test(an_output_has_room_for_one),
        cmocka_unit_test(an_object_may_be_shared_but_not_inside_itself),
        cmocka_unit_test(what_failed_to_open_is_only_released),
        cmocka_unit_test(an_upper_bound_does_not_wrap_round),
        cmocka_unit_test(a_sentinel_is_no_value),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
