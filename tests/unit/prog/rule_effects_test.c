// What each rule and each hint does to generated and mutated programs, whatever their payloads.
#include "afl-mutator/mutations/mutate.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/text/text.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PROGRAMS = 900,
    GENERATIONS = 5,
};

// Patterns over the story up to a call. Those that end in `$` are about the call itself.
#define NUL "null#[0-9]*"
#define ANY "[^,;]*"

struct effect {
    const char *rules, *function, *always;
};

struct tally {
    unsigned calls, matches;
    char exception[2048]; // The story of a call that does not match.
};

static struct prog *no_partner(void *context)
{
    (void)context;
    return NULL;
}

static void scramble(struct prog *to, const struct prog *from, struct rng *rng)
{
    struct buffer bytes = {0};
    assert_true(binary_encode(from, &bytes, NULL));
    uint32_t skeleton = 0;
    memcpy(&skeleton, bytes.data + WIRE_MAGIC_SIZE + 1, sizeof skeleton);
    uint32_t percent = rng_below(rng, 2) * 30;
    for (size_t i = WIRE_HEADER_SIZE + skeleton; i < bytes.size; i++)
        if (rng_percent(rng, percent))
            bytes.data[i] = rng_percent(rng, 20) ? '%' : (uint8_t)rng_next(rng);
    assert_true(binary_decode(to, bytes.data, bytes.size, NULL));
    buffer_free(&bytes);
}

// A fatal assert about a call belongs to it.
static uint32_t end_of_call(const struct prog *prog, uint32_t call)
{
    for (uint32_t i = call + 1; i < prog->count && prog->stmts[i]->kind != STMT_CALL; i++)
        if (prog->stmts[i]->kind == STMT_ASSERT && prog->stmts[i]->flags & STMT_FATAL)
            return i + 1;
    return call + 1;
}

static struct tally survey(const struct rules *rules, const char *name,
                           bool (*judge)(const char *story, const char *pattern),
                           const char *pattern)
{
    const struct function *function = api_function(rules->api, name);
    struct prog prog = {.api = rules->api};
    struct prog edited = {.api = rules->api};
    struct rng rng = {1};
    struct mutator mutator = {.generator = {.prog = &prog, .rules = rules, .rng = &rng},
                              .partner = no_partner};
    struct buffer story = {0};
    struct tally tally = {0};
    bool refined = false;
    for (int i = 0; i < PROGRAMS; i++) {
        bool mutates = refined && i % GENERATIONS;
        if (!mutates)
            generate_program(&mutator.generator, function);
        refined =
            mutates ? mutate(&mutator) && mutate_finish(&mutator) : refine(&mutator.generator);
        refined &= !mutator.generator.may_forge;
        mutator.generator.may_forge = false;
        if (refined)
            scramble(&edited, &prog, &rng);
        for (uint32_t j = 0; refined && j < edited.count; j++) {
            if (edited.stmts[j]->function != function)
                continue;
            bool matches = judge(story_tell(&edited, end_of_call(&edited, j), &story), pattern);
            tally.calls++;
            tally.matches += matches;
            if (!matches)
                snprintf(tally.exception, sizeof tally.exception, "%s", buffer_text(&story));
        }
    }
    prog_free(&prog);
    prog_free(&edited);
    buffer_free(&story);
    return tally;
}

static struct tally survey_text(const char *text, const char *function,
                                bool (*judge)(const char *, const char *), const char *pattern)
{
    struct rules *rules = shop_rules(text);
    struct tally tally = survey(rules, function, judge, pattern);
    rules_free(rules);
    return tally;
}

// It must always hold under its rules, and not under `control`.
static void check_effect(const struct effect *effect, const char *control,
                         bool (*judge)(const char *, const char *))
{
    struct tally with = survey_text(effect->rules, effect->function, judge, effect->always);
    if (with.calls < PROGRAMS / 2 || with.matches < with.calls)
        fail_msg("%s: %u of %u calls of %s are right: %s", effect->rules, with.matches, with.calls,
                 effect->function, with.exception);
    struct tally without = survey_text(control, effect->function, judge, effect->always);
    if (without.matches == without.calls)
        fail_msg("%s: %s is no different without it", effect->rules, effect->function);
}

static void check_effects(const struct effect *effects, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_effect(&effects[i], "", story_matches);
}

static void rules_about_values(void **state)
{
    (void)state;
    static const struct effect effects[] = {
        {"func take_int[$0] = 128", "take_int", "\\(128\\)$"},
        {"func take_int[a] = SHOP_LIMIT", "take_int", "\\(12\\)$"},
        {"func take_real[a] = -3", "take_real", "\\(-3\\)$"},
        {"func take_wide[colour] = SHOP_BLUE", "take_wide", ", 9, " ANY "$"},
        {"func take_text[$0] = \"rb\"", "take_text", "\\(\\[3\\]\"rb\"\\)$"},
        {"func take_text[$0] = SHOP_VERSION", "take_text", "\"1_2\"\\)$"},
        {"func take_text[$0] = $null", "take_text", "\\(" NUL "\\)$"},
        {"func take_text[$0] = $non_null", "take_text", "!\\(" NUL "\\)$"},
        {"func take_int[$0] = $non_zero", "take_int", "\\(-?[1-9][0-9]*\\)$"},
        {"func take_int[$0] = $range(3, 7)", "take_int", "\\([3-6]\\)$"},
        {"func take_int[$0] = $range(-2, 5); func take_int[$0] = $range(3, 9)", "take_int",
         "\\([34]\\)$"},
        {"func take_text[$0] = $read_file", "take_text", "\\((read_path|" NUL ")\\)$"},
        {"func take_text[$0] = $write_file", "take_text", "\\((write_path|" NUL ")\\)$"},
        {"func hint_stream[$0] = $write_file", "hint_stream", "\\((write_stream|" NUL ")\\)$"},
        {"func take_int[$0] = $descriptor", "take_int", "\\(read_descriptor\\)$"},
        {"func take_text[$0] = $format", "take_text", "!%[^;]*$"},
        {"func take_any[$0] = $wide_string", "take_any", "\\((\\[[0-9]+\\]\\.\\.0|" NUL ")\\)$"},
        {"func hint_buffer[data] = $string", "hint_buffer", "(\"|\\.\\.0|" NUL "), " ANY "$"},
        {"func take_handler[$0] = $noreturn", "take_handler", "!\\(returns\\)$"},
        {"func take_any[$0] = $malloc", "take_any", "\\((malloc|null)[^;]*$"},
        {"func take_any[$0] = $cast_from(struct till *)", "take_any",
         "\\((&#[0-9]+=\\{|null)[^;]*$"},
        {"func take_any[$0] = $cast_from(*mut shop)", "take_any", "\\((shop_|null)[^;]*$"},
        {"func take_price[$0] = $use(rate)", "take_price", "!(cents|words):[^;]*$"},
        {"type price = $use(cents)", "take_order", "!(rate|words):"},
    };
    check_effects(effects, COUNT_OF(effects));
}

// Once a call has had the struct, it takes an update.
#define Q_IS_5 "(q:5 |\\(null|update\\(5\\); )[^;]*$"

static void rules_about_fields(void **state)
{
    (void)state;
    static const struct effect effects[] = {
        {"func take_label[$0][q] = 5", "take_label", Q_IS_5},
        {"func take_label[$0][&.$0.q] = 5", "take_label", Q_IS_5},
        {"func take_words[$0][&] = $range(2, 4)", "take_words", "(=[23]|" NUL ")," ANY "," ANY "$"},
        {"func take_bytes[$0][&.$0] = 7", "take_bytes", "(\\]\\{7 |\\(null)[^;]*$"},
        {"type label[q] = 5", "take_order",
         "(labels:\\{\\{[^{}]*q:5 [^{}]*\\} \\{[^{}]*q:5 |\\(null)[^;]*$"},
        {"type label[p] = $non_null", "take_label", "(\\{p:|\\(null)[^;]*$"},
        {"type label[p] = $ret_from(shop_title)", "take_label", "!p:\\["},
        {"type label = $opaque", "take_label", "take_label\\(null[^;]*$"},
    };
    check_effects(effects, COUNT_OF(effects));
}

// The first pointer of the story's last call: its elements, without a terminator. Then the call's
// last two arguments, or its last field.
struct amounts {
    long long count, last, before_last;
};

static struct amounts amounts_of(const char *story)
{
    const char *call = strrchr(story, '(');
    const char *array = strchr(call, '[');
    struct amounts amounts = {0};
    if (array && strncmp(call, "(null", strlen("(null")) != 0) {
        char *end = NULL;
        amounts.count = strtoll(array + 1, &end, 10);
        amounts.count -= end[1] == '"';
    } else if (call[1] == '&') {
        amounts.count = 1;
    }
    for (const char *comma = call; (comma = strchr(comma + 1, ','));) {
        amounts.before_last = amounts.last;
        const char *pointee = strchr(comma, '=');
        amounts.last = strtoll(comma[2] == '&' ? pointee + 1 : comma + 1, NULL, 10);
    }
    return amounts;
}

// A relation goes by its first character.
static bool relation_holds(const char *story, const char *relation)
{
    struct amounts is = amounts_of(story);
    const char *call = strrchr(story, '(');
    bool is_null = strncmp(call, "(null", strlen("(null")) == 0;
    const char *field = strstr(call, "q:");
    switch (*relation) {
    case '=':
        return is.last == is.count;
    case '4':
        return is.last == is.count * 4;
    case '<':
        return is.last >= 0 && is.last < MAX_OF(is.count, 1);
    case 'b':
        return is.last >= 0 && is.last < is.before_last;
    case '*':
        return is_null || (is.last >= 0 && is.count >= (__int128)is.last * is.before_last);
    case '3':
        return is_null || (is.last >= 0 && is.count >= is.last * 3);
    case 'k':
        return is_null || is.count >= 256;
    case 'r':
        return is_null || (is.last >= 300 && is.last < 310 && is.count >= is.last);
    case 'q':
        return (field ? strtoll(field + 2, NULL, 10) : 0) == (strchr(call, '[') ? is.count : 0);
    default: // By pointer, which may be null.
        return strstr(call, ", null") || is.last == is.count;
    }
}

static void rules_about_lengths(void **state)
{
    (void)state;
    static const struct effect effects[] = {
        {"func take_bytes[$3] = $len($0)", "take_bytes", "= length"},
        {"func take_words[b] = $len(a)", "take_words", "= length"},
        {"func take_words[b] = $len([$0][&])", "take_words", "= length"},
        {"func take_names[b] = $len(a)", "take_names", "= length"},
        {"func take_words[b] = $size(a)", "take_words", "4 bytes each"},
        {"func take_words[$2] = $range(0, $len($0))", "take_words", "< length"},
        {"func take_bytes[c] = $range(0, b)", "take_bytes", "below the one before"},
        {"func take_bytes[$0] = $len_factors($2, $3)", "take_bytes", "* of the last two"},
        {"func take_words[$0] = $len_factors(3, $2)", "take_words", "3 times the last"},
        {"func take_words[$0] = $len_from(shop_title_size)\nfunc take_words[$0] = $len_factors(3, "
         "$2)",
         "take_words", "3 times the last"},
        {"func take_words[$0] = $len_from(shop_title_size)\nfunc take_words[$0] = $arr_len(256)",
         "take_words", "k: 256"},
        {"func take_words[$0] = $arr_len(256)", "take_words", "k: 256"},
        {"func take_words[$0][&] = $arr_len(256)", "take_words", "k: 256"},
        {"func take_any[$0][&] = $arr_len(256)", "take_any", "k: 256"},
        {"func take_bytes[c] = $len(a); func take_bytes[c] = $range(300, 310)", "take_bytes",
         "range and length"},
        {"type label[q] = $len(p)", "take_label", "q is the length"},
        {"func take_label[$0][q] = $len([$0][p])", "take_label", "q is the length"},
    };
    for (size_t i = 0; i < COUNT_OF(effects); i++)
        check_effect(&effects[i], "", relation_holds);
}

#define TILL "(&#[0-9]+)=[^;]*"
#define OR_NULL(function) "|" function "\\(null[^;]*$"

static void rules_about_order(void **state)
{
    (void)state;
    static const struct effect effects[] = {
        {"func shop_sell[$0] = $ret_from(shop_restore)", "shop_sell",
         "\\((shop_restore#|null)[^;]*$"},
        {"func till_add[$0] = $need_init", "till_add",
         "till_[a-z]+\\([^;]*" TILL ".*till_add\\(\\1=[^;]*$" OR_NULL("till_add")},
        {"func till_add[$0] = $init_with(till_resume, 1)", "till_add",
         "till_resume\\([^;]*" TILL ".*till_add\\(\\1=[^;]*$" OR_NULL("till_add")},
        {"type till = $init_with(till_start, 0)", "till_add",
         "till_start\\(" TILL ".*till_add\\(\\1=[^;]*$" OR_NULL("till_add")},
        {"type till = $need_init; func till_start[$0] = $init", "till_add",
         "till_start\\(" TILL ".*till_add\\(\\1=[^;]*$" OR_NULL("till_add")},
        {"type till = $init_with(till_start, 0); func till_start[$ret] = $success(>= 0)",
         "till_add", "ge\\(till_start#[0-9]+, 0\\)" OR_NULL("till_add")},
        {"ctx shop_sell[$0] <- shop_configure", "shop_sell",
         "shop_configure\\(([a-z_]+#[0-9]+),.*\\(\\1\\)$" OR_NULL("shop_sell")},
        {"ctx take_int[*] <- shop_lock", "take_int", "shop_lock\\("},
        {"ctx shop_sell[$0] <- ! shop_lock", "shop_sell",
         "!shop_lock\\((shop_[a-z]+#[0-9]+)\\).*shop_sell\\(\\1\\)$"},
        {"alias ticket <- ticket_take($ret),ticket_show($0),ticket_drop(a)", "ticket_show",
         "\\(ticket_take#[0-9]+\\)$"},
        {"assert take_int == 1", "take_int", "fatal eq\\(take_int#[0-9]+, 1\\)$"},
        {"assert shop_title != 0", "shop_title", "fatal ne\\(shop_title#[0-9]+, " NUL "\\)$"},
        {"func_exclude shop_n*,item_*", "shop_sell", "!shop_new|item_"},
        {"func_include shop_sell, shop_re*", "shop_sell", "!shop_(new|lock|first)"},
    };
    check_effects(effects, COUNT_OF(effects));
}

#define DUST "func shop_dust[s] = $non_null; func shop_dust[part] = $non_null;"

static void a_part_comes_from_its_whole(void **state)
{
    (void)state;
    static const struct effect effect = {DUST "func shop_dust[part] = $part_of(s)", "shop_dust",
                                         "shop_get_shelf\\(([a-z_]+#[0-9]+), &#[0-9]+=(" NUL
                                         ")\\).*\\(\\1, \\2\\)$"};
    check_effect(&effect, DUST, story_matches);
}

#define ITEM "((item_new|shop_first)#[0-9]+)"

static void rules_about_ownership(void **state)
{
    (void)state;
    static const struct effect effects[] = {
        {"func shop_lock[$0] = $release", "shop_lock",
         "!shop_lock\\((shop_[a-z]+#[0-9]+)\\).*\\(\\1\\)$"},
        {"func shop_first[$ret] = $borrowed", "item_free", "!\\(shop_first#[0-9]+\\)$"},
        {"func shop_first[$ret] = $static", "shop_stock", "!, shop_first#[0-9]+\\)$"},
        {"func shop_stock[i] = $apart_from(s)", "shop_stock",
         "!shop_stock\\(([a-z_]+#[0-9]+), " ITEM "\\).*\\(\\1, \\2\\)$"},
        {"func shop_first[s] = $kept", "shop_lock",
         "!shop_first\\((shop_[a-z]+#[0-9]+)\\).*\\(\\1\\)$"},
        {"func shop_stock[i] = $taken_by(s)", "shop_stock",
         "!shop_stock\\([^;]*, " ITEM "\\).*, \\1\\)$"},
    };
    check_effects(effects, COUNT_OF(effects));
}

// What refine_check says of a program; "" if it keeps the rules.
static const char *verdict(const char *rules_text, const char *text)
{
    struct rules *rules = shop_rules(rules_text);
    struct prog prog = {.api = rules->api};
    struct breach breach;
    assert_true(text_parse(&prog, "", text, strlen(text), NULL));
    bool keeps = refine_check(&prog, rules, &breach);
    prog_free(&prog);
    rules_free(rules);
    return keeps ? "" : breach.why;
}

static void a_pinned_struct_is_not_copied(void **state)
{
    (void)state;
    static const char text[] = "<0> load struct till = {}\n<1> load struct till* = &<0>\n"
                               "<2> call till_start (<1>)\n<3> load struct till = <0>\n"
                               "<4> call till_peek ? (<3>)";
    assert_string_equal(verdict("", text), "");
    assert_string_equal(verdict("type till = $pinned", text),
                        "a struct that must not move is copied");
}

static void releasing_what_is_owned_spares_its_parent(void **state)
{
    (void)state;
    static const char text[] = "<0> call shop_new ()\n<1> call shop_first (<0>)\n"
                               "<2> call item_free (<1>)\n<3> call shop_sell ? (<0>)";
    assert_string_equal(verdict("", text), "an object is used after its release");
    assert_string_equal(verdict("func shop_first[$ret] = $owned", text), "");
}

static void hints_keep_programs_sane(void **state)
{
    (void)state;
    // Each `$any` sets the hint aside.
    static const struct effect patterns[] = {
        {"func hint_descriptor[fd] = $any", "hint_descriptor", "\\(read_descriptor\\)$"},
        {"func hint_path[path] = $any", "hint_path", "\\((read_path|" NUL ")\\)$"},
        {"func hint_format[$0] = $any", "hint_format", "!%[^;]*$"},
        {"func hint_list[$0] = $any", "hint_list", "!%[^;]*$"},
        {"func hint_nonnull[$0] = $any", "hint_nonnull", "!\\(" NUL "\\)$"},
        {"func hint_declared[$0] = $any", "hint_declared", "\\((\\[([6-9]|[0-9]{2})|null)[^;]*$"},
        {"type receipt = $any", "receipt_sum", "!\\(&[^;]*$"},
    };
    static const struct effect relations[] = {
        {"func hint_buffer[size] = $any", "hint_buffer", "= length"},
        {"func hint_output[out_len][&] = $any", "hint_output", "pointer to the length"},
        {"func hint_product[data] = $any", "hint_product", "* of the last two"},
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        check_effect(&(struct effect){"", patterns[i].function, patterns[i].always},
                     patterns[i].rules, story_matches);
    for (size_t i = 0; i < COUNT_OF(relations); i++)
        check_effect(&(struct effect){"", relations[i].function, relations[i].always},
                     relations[i].rules, relation_holds);
}

static void types_keep_programs_sane(void **state)
{
    (void)state;
    static const struct effect effects[] = {
        {"", "take_text", "(\"|\\.\\.0|" NUL "|shop_title#[0-9]+)\\)$"},
        {"", "hint_stream", "\\((read_stream|" NUL ")\\)$"},
        {"", "token_use", "\\((token_new|null)#[0-9]+\\)$"},
        {"", "take_wide", ", (0|4|9|take_[a-z]+#[0-9]+), ([01]|[a-z_]+#[0-9]+)\\)$"},
        {"", "shop_free", "!shop_free\\((shop_[a-z]+#[0-9]+)\\).*\\(\\1[,)]"},
        {"", "shop_sell", "non_null\\(([a-z_]+#[0-9]+)\\).*\\(\\1\\)$" OR_NULL("shop_sell")},
        {"", "shelf_count", "!shop_get_shelf\\([^;]*=(" NUL ")\\); \\??shelf_count\\(\\1\\)$"},
    };
    for (size_t i = 0; i < COUNT_OF(effects); i++) {
        struct tally tally = survey_text("", effects[i].function, story_matches, effects[i].always);
        assert_string_equal(tally.exception, "");
        assert_true(tally.calls > PROGRAMS / 2);
    }
}

static void a_preferred_context_is_likelier(void **state)
{
    (void)state;
    struct tally with =
        survey_text("ctx shop_sell[$0] <- shop_lock ?", "shop_sell", story_matches, "shop_lock");
    struct tally without = survey_text("", "shop_sell", story_matches, "shop_lock");
    assert_in_range(with.matches, without.matches * 2, with.calls - 1);
}

// Of 10,000 new programs.
static unsigned times_tracked(const char *text, const char *name)
{
    struct rules *rules = shop_rules(text);
    struct generator generator = {.rules = rules, .rng = &(struct rng){1}};
    unsigned times = 0;
    for (int i = 0; i < 10000; i++)
        times += strcmp(generate_target(&generator)->name, name) == 0;
    rules_free(rules);
    return times;
}

static void lists_share_out_the_time(void **state)
{
    (void)state;
    unsigned usual = times_tracked("", "shop_sell");
    assert_in_range(times_tracked("func_key shop_sell,take_int", "shop_sell"), usual * 4, 10000);
    assert_in_range(times_tracked("func_avoid shop_sell", "shop_sell"), 1, usual / 4);
    assert_int_equal(times_tracked("func_exclude shop_s*", "shop_sell"), 0);
    assert_int_equal(times_tracked("func_target shop_sell", "shop_sell"), 10000);
    struct tally tally = survey_text("func_target shop_sell", "shop_sell", story_matches,
                                     "!\\?([^s]|shop_[^s]|shop_st)");
    assert_string_equal(tally.exception, "");
    assert_true(tally.calls > PROGRAMS / 2);
}

static void stronger_sources_win(void **state)
{
    (void)state;
    static const char learned[] = "func hint_descriptor[$0] = 7\nfunc take_int[$0] = $range(0, 4)\n"
                                  "func take_text[$0] = $non_null\nfunc hint_buffer[$1] = $any";
    static const struct effect effects[] = {
        {"", "hint_descriptor", "\\(7\\)$"},
        {"func hint_descriptor[$0] = 9", "hint_descriptor", "\\(9\\)$"},
        {"func take_int[$0] = 128", "take_int", "\\(128\\)$"},
        {"func take_text[$0] = $null", "take_text", "\\(" NUL "\\)$"},
        {"func take_text[$0] = $format", "take_text", "!(%|\\(null)[^;]*$"}, // Both hold.
    };
    for (size_t i = 0; i < COUNT_OF(effects); i++) {
        struct rules *rules = shop_rules(effects[i].rules);
        assert_true(rules_parse(rules, "", learned, strlen(learned), SOURCE_FAULT, NULL));
        struct tally tally = survey(rules, effects[i].function, story_matches, effects[i].always);
        assert_string_equal(tally.exception, "");
        assert_true(tally.calls > PROGRAMS / 2);
        rules_free(rules);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_about_values),
        cmocka_unit_test(rules_about_fields),
        cmocka_unit_test(rules_about_lengths),
        cmocka_unit_test(rules_about_order),
        cmocka_unit_test(a_part_comes_from_its_whole),
        cmocka_unit_test(rules_about_ownership),
        cmocka_unit_test(a_pinned_struct_is_not_copied),
        cmocka_unit_test(releasing_what_is_owned_spares_its_parent),
        cmocka_unit_test(hints_keep_programs_sane),
        cmocka_unit_test(types_keep_programs_sane),
        cmocka_unit_test(a_preferred_context_is_likelier),
        cmocka_unit_test(lists_share_out_the_time),
        cmocka_unit_test(stronger_sources_win),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
