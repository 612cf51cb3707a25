// Reading, printing and saving rules.
#include "base/file.h"
#include "tests/unit/support/laws.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/test.h"
#include "tests/unit/support/toy.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The rules of one source, one to a line.
static void assert_rules(const struct rules *rules, enum rule_source source, const char *expected)
{
    struct buffer text = {0};
    for (uint32_t i = 0; i < rules->count; i++) {
        if (rules->items[i]->source != source)
            continue;
        buffer_append(&text, "\n", text.size > 0);
        rule_print(rules->items[i], &text);
    }
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static void assert_reads_as(const char *text, const char *expected)
{
    struct rules *rules = shop_rules(text);
    assert_rules(rules, SOURCE_USER, expected);
    assert_string_equal(buffer_text(&rules->warnings), "");
    rules_free(rules);
}

static void every_form_prints_as_it_is_read(void **state)
{
    (void)state;
    struct buffer text = {0};
    assert_true(file_read("tests/fixtures/rules/every.rules", 1 << 20, &text, NULL));
    text.size--;
    assert_reads_as(buffer_text(&text), strchr(buffer_text(&text), '\n') + 1);
    struct rules *rules = shop_rules(buffer_text(&text));
    uint64_t kinds = 0;
    for (uint32_t i = 0; i < rules->count; i++)
        kinds |= rules->items[i]->source == SOURCE_USER ? RULE_BIT(rules->items[i]->kind) : 0;
    assert_int_equal(kinds, RULE_BIT(RULE_KINDS) - 1);
    rules_free(rules);
    buffer_free(&text);
}

static void other_spellings_mean_the_same(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"func take_any[a]=$cast_from(*mut u8);", "func take_any[$0] = $cast_from(unsigned char*)"},
        {"func take_any[a] = $cast_from(*const i8)", "func take_any[$0] = $cast_from(const char*)"},
        {"func take_any[a] = $cast_from( uint32_t * )",
         "func take_any[$0] = $cast_from(uint32_t*)"},
        {"func take_any[a] = NULL", "func take_any[$0] = $null"},
        {"func take_any[a] = $non_zero", "func take_any[$0] = $non_null"},
        {"func take_text[$0][&] = \"a\"", "func take_text[$0] = \"a\""},
        {"func take_int[a] = 0x10 | SHOP_GREEN", "func take_int[$0] = 20"},
        {"func take_label[$0][&][q] = $len(p)", "func take_label[$0][&.q] = $len([$0][&.p])"},
        {"func hint_output[$1] = $len($0)", "func hint_output[$1][&] = $len($0)"},
        {"func take_wide[a] = $range(1, 0xffffffffffffffff)",
         "func take_wide[$0] = $range(1, 9223372036854775807)"},
        {"func shop_lock[$ret] = $success(> 0)", "func shop_lock[$ret] = $success(>= 1)"},
        {"type label [ q ] = $len ( p )", "type struct label[q] = $len(p)"},
        {"type shop_token = $opaque", ""},
        {"ctx shop_sell[s]<-!shop_lock", "ctx shop_sell[$0] <- ! shop_lock"},
        {"func_key shop_sell , item_*; # both", "func_key shop_sell\nfunc_key item_*"},
        {"\xef\xbb\xbf// A\r\n\r\nfunc_key shop_sell\r\n\tassert take_int != 0; // B\r\n",
         "func_key shop_sell\nassert take_int != 0"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_reads_as(pairs[i][0], pairs[i][1]);
}

static void a_mistake_has_a_place_and_a_suggestion(void **state)
{
    (void)state;
    static const char *const mistakes[][2] = {
        {"\r\n# A\r\nfunc take_any[$0] = $nonnull",
         "^user.rules:3:22: .*did you mean non_null\\?$"},
        {"fun take_any[$0] = 1", ":1:1: .*did you mean func\\?"},
        {"func hint_buffer[sise] = 1", ":1:18: .*did you mean size\\?"},
        {"func take_label[$0][cod] = 1", "has no field cod; did you mean code\\?"},
        {"type shopp = $opaque", "unknown type \"shopp\"; did you mean shop\\?"},
        {"func take_int[$0] = SHOP_LIMT", "did you mean SHOP_LIMIT\\?"},
        {"func take_int[$1] = 1", "take_int has 1 arguments, and they count from \\$0"},
        {"func take_int[$0] = $non_null", "this rule is for a pointer, and its place is int"},
        {"func take_int[$0] = $range(4, 4)", "the range is empty"},
        {"func take_words[a] = $part_of([a][&])", "cannot refer to its own place"},
        {"func take_int[$0] = 1 2", "expected the end of the rule"},
        {"func take_int[$0] =", "expected a value before the end"},
        {"func take_int[$0] = 0x100000000", "does not fit in int"},
        {"func take_ints[a] = $len(b)", "must be a pointer or an array, not int"},
        {"func shop_sell[$0] = $ret_from(item_new)", "item_new gives no shop\\*"},
        {"type till = $init_with(feed_pull, 0)", "feed_pull takes no struct till there"},
        {"ctx shop_sell[$0] <- shop_boot", "shop_boot neither takes nor gives shop\\*; use"},
        {"alias h <- ticket_take($ret),shop_sell($0)", "cannot be both int and shop\\*"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        struct rules *rules = rules_new(shop_api());
        struct error error = {""};
        const char *text = mistakes[i][0];
        if (rules_parse(rules, "user.rules", text, strlen(text), SOURCE_USER, &error) ||
            !story_matches(error.text, mistakes[i][1]))
            fail_msg("%s: %s", text, error.text);
        rules_free(rules);
    }
}

static void a_missing_function_is_a_warning(void **state)
{
    (void)state;
    struct rules *rules = shop_rules("func shop_sel[$0] = $non_null\n"
                                     "alias h <- gone($ret),ticket_show($0)\n"
                                     "func_key shop_lok,shop_new\n"
                                     "func take_int[$0] = 1");
    assert_string_equal(
        buffer_text(&rules->warnings),
        "user.rules:1:6: the library has no function shop_sel; did you mean shop_sell?\n"
        "user.rules:2:12: the library has no function gone\n"
        "user.rules:3:10: no function matches shop_lok; did you mean shop_lock?\n");
    assert_rules(rules, SOURCE_USER,
                 "alias h <- ticket_show($0)\nfunc_key shop_lok\nfunc_key shop_new\n"
                 "func take_int[$0] = 1");
    rules_free(rules);
}

// Saves the rules, frees them, and loads them again. `text` gets the file.
static struct rules *save_and_load(struct rules *rules, struct buffer *text)
{
    char dir[] = "/tmp/callfuzz-rules-XXXXXX";
    assert_non_null(mkdtemp(dir));
    char *path = memory_format("%s/learned.rules", dir);
    assert_true(rules_save(rules, dir, NULL));
    assert_true(file_read(path, 1 << 20, text, NULL));
    rules_free(rules);
    rules = rules_load(shop_api(), dir, NULL);
    assert_non_null(rules);
    unlink(path);
    rmdir(dir);
    free(path);
    return rules;
}

static void assert_same_text(const char *text, const char *expected)
{
    assert_string_equal(text ? text : "(none)", expected ? expected : "(none)");
}

static void evidence_and_witness_survive(void **state)
{
    (void)state;
    // The evidence, the witness, and the evidence afterwards.
    static const char *const cases[][3] = {
        {"it read: address 0", "witnesses/01ab", "it read: address 0"},
        {"it read a[3]", NULL, "it read a[3]"},
        {"it overran [3]", NULL, "it overran [3]"},
        {"two\nlines", "w", "two lines"},
        {NULL, "w", NULL},
        {NULL, NULL, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rules *rules = shop_rules("func take_int[$0] = 1");
        struct rule rule = {.kind = RULE_CONSTANT,
                            .source = SOURCE_FAULT,
                            .function = api_function(rules->api, "take_text"),
                            .path = rule_path_of(0),
                            .text = "\" // a: b [c]",
                            .evidence = cases[i][0],
                            .witness = cases[i][1]};
        rules_add(rules, &rule);
        struct buffer text = {0};
        rules = save_and_load(rules, &text);
        const struct rule *loaded = rules->items[rules->count - 1];
        assert_true(rule_equal(loaded, &rule));
        assert_int_equal(loaded->source, SOURCE_FAULT);
        assert_same_text(loaded->evidence, cases[i][2]);
        assert_same_text(loaded->witness, cases[i][1]);
        assert_null(strstr(buffer_text(&text), "take_int"));
        buffer_free(&text);
        rules_free(rules);
    }
}

static void learned_lines_that_do_not_suit_are_kept(void **state)
{
    (void)state;
    static const char lines[] = "func take_int[$0] = 1 // fault: why [w]\n"
                                "func gone[$0] = $non_null // fault: why [w]\n"
                                "func take_int[$0] = $non_null\n"
                                "func take_ints[$0] = 1 and more\n"
                                "func_avoid gone\n";
    struct rules *rules = rules_new(shop_api());
    assert_true(rules_parse(rules, "", lines, strlen(lines), SOURCE_FAULT, NULL));
    struct buffer text = {0};
    rules = save_and_load(save_and_load(rules, &text), &text);
    assert_rules(rules, SOURCE_FAULT, "func take_int[$0] = 1");
    assert_string_equal(strstr(buffer_text(&text), "\nfunc ") + 1, lines);
    buffer_free(&text);
    rules_free(rules);
}

static void evidence_has_no_stray_blanks(void **state)
{
    (void)state;
    static const char text[] = "func take_any[$0] = $non_null // fault: a\tb \001 [w] \002";
    struct rules *rules = shop_rules("");
    assert_true(rules_parse(rules, "learned.rules", text, strlen(text), SOURCE_FAULT, NULL));
    assert_string_equal(rules->items[rules->count - 1]->evidence, "a b");
    assert_string_equal(rules->items[rules->count - 1]->witness, "w");
    rules_free(rules);
}

static void a_rule_after_a_stale_one_stands(void **state)
{
    (void)state;
    struct rules *rules =
        shop_rules("func gone[$0] = \";\"; func_exclude shop_free\xc2\xa0# ; func_key a");
    assert_rules(rules, SOURCE_USER, "func_exclude shop_free");
    assert_string_equal(buffer_text(&rules->warnings),
                        "user.rules:1:6: the library has no function gone\n");
    rules_free(rules);
}

// Every name is as like a part of the language as C allows.
static struct api *odd_api(void)
{
    char long_name[5001] = {0};
    memset(long_name, 'n', sizeof long_name - 1);
    char *header = memory_format(
        "typedef struct { int $0, $len, $null, $ret, $, func, NULL_, größe, true_; char *$1, *%s; "
        "} u8;\n"
        "union $use { long $2; char *type, *é; struct { u8 *mut; int ctx; }; };\n"
        "typedef struct const_ *$opaque; struct %s { u8 $3[2]; union $use *i8; };\n"
        "int func(u8 *$1, char *$0, int $ret); $opaque $ret(union $use *type, u8 **alias);\n"
        "int $0($opaque ctx, void *größe, int assert); u8 *größe(struct %s *$, long $len);\n"
        "int func_exclude(char *$null, int n); int $len(u8 u); char *%s(u8 *i8, int NULL_);\n",
        long_name, long_name, long_name, long_name);
    struct api *api = header_api(header);
    free(header);
    return api;
}

static void add_random_rules(struct rules *rules, uint64_t seed)
{
    struct rng rng = {seed};
    struct buffer text = {0};
    for (int i = 0; i < 1500; i++)
        laws_random_rule(rules->api, &rng, &text);
    for (uint32_t i = 0; i < rules->api->function_count; i++)
        buffer_format(&text, "func_avoid %s\n", rules->api->functions[i]->name);
    assert_true(rules_parse(rules, "", buffer_text(&text), text.size, SOURCE_FAULT, NULL));
    buffer_free(&text);
}

// Adds a rule about each integer field, alone and through a pointer, with each pointer beside it.
static void add_lengths(struct rules *rules, struct rule about, struct rule_path to_record)
{
    const struct members *fields = rule_type_at(&about, &to_record)->members;
    about.source = SOURCE_FAULT;
    about.evidence = "it read \"größe\" /* ; # // [\xff]";
    about.operand_count = 2;
    about.kind = RULE_RANGE;
    for (uint32_t i = 0; i < fields->count; i++) {
        for (uint32_t j = 0; type_is_integer(fields->items[i].type) && j < fields->count; j++) {
            about.path = rule_path_to(to_record, i);
            about.operands[1].path = rule_path_to(to_record, j);
            about.operands[1].kind =
                type_is_integer(fields->items[j].type) ? OPERAND_VALUE : OPERAND_LENGTH;
            if (i != j)
                rules_add(rules, &about);
        }
    }
}

static void any_name_reads_back(void **state)
{
    (void)state;
    struct api *api = odd_api();
    assert_int_equal(api->function_count, 8);
    struct rules *rules = rules_new(api), *again = rules_new(api);
    add_lengths(rules, (struct rule){.record = api_type(api, "u8")->canon}, (struct rule_path){0});
    add_lengths(rules, (struct rule){.function = api_function(api, "func")},
                rule_path_to(rule_path_of(0), STEP_EACH));
    add_random_rules(rules, 1);
    struct buffer text = {0};
    for (uint32_t i = again->count; i < rules->count; i++)
        rules_print_learned(rules->items[i], &text);
    assert_true(rules_parse(again, "", buffer_text(&text), text.size, SOURCE_FAULT, NULL));
    assert_string_equal(buffer_text(&rules->warnings), "");
    assert_string_equal(buffer_text(&again->warnings), "");
    assert_int_equal(again->count, rules->count);
    for (uint32_t i = 0; i < rules->count; i++) {
        assert_true(rule_equal(again->items[i], rules->items[i]));
        assert_same_text(again->items[i]->evidence, rules->items[i]->evidence);
    }
    buffer_free(&text);
    rules_free(again);
    rules_free(rules);
    api_free(api);
}

static void a_file_is_cut_to_its_limit_between_lines(void **state)
{
    (void)state;
    struct buffer text = {0};
    buffer_format(&text, "one\ntwo\n");
    assert_int_equal(rules_size_within(&text, 100), 8);
    assert_int_equal(rules_size_within(&text, 8), 8);
    assert_int_equal(rules_size_within(&text, 7), 4);
    assert_int_equal(rules_size_within(&text, 3), 0);
    buffer_free(&text);
}

static void a_newer_format_is_refused(void **state)
{
    (void)state;
    static const char text[] = "// Rules that callfuzz learned, format 2.\n";
    struct rules *rules = rules_new(shop_api());
    struct error error;
    assert_false(rules_parse(rules, "learned.rules", text, strlen(text), SOURCE_FAULT, &error));
    assert_non_null(strstr(error.text, "from a newer callfuzz"));
    rules_free(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_prints_as_it_is_read),
        cmocka_unit_test(other_spellings_mean_the_same),
        cmocka_unit_test(a_mistake_has_a_place_and_a_suggestion),
        cmocka_unit_test(a_missing_function_is_a_warning),
        cmocka_unit_test(evidence_and_witness_survive),
        cmocka_unit_test(learned_lines_that_do_not_suit_are_kept),
        cmocka_unit_test(evidence_has_no_stray_blanks),
        cmocka_unit_test(a_rule_after_a_stale_one_stands),
        cmocka_unit_test(any_name_reads_back),
        cmocka_unit_test(a_file_is_cut_to_its_limit_between_lines),
        cmocka_unit_test(a_newer_format_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
