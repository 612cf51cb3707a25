// Each mutation, and shrinking, as the text before and the texts that may and may not come after.
#include "afl-mutator/mutations/clues.h"
#include "afl-mutator/mutations/mutate.h"
#include "afl-mutator/text/language.h"
#include "prog/refine/refine.h"
#include "prog/refine/shrink.h"
#include "prog/text/text.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/test.h"

#include <string.h>

enum {
    TRIES = 1000,
};

// Programs are written with ';' for a line end. The patterns are over such text.
struct example {
    const char *mutation, *before;
    const char *reachable[4];
    const char *never;
    const char *rules, *partner;
    struct comparison compared;
};

#define SHOP "<0> call shop_new ();<1> assert non_null(<0>);"
#define TWO_TRACKED " \\? \\(.* \\? \\("
#define SELL SHOP "<2> call shop_sell ? (<0>)"
#define TEXT(text)                                                                                 \
    "<0> load char[] = " text ";<1> load const char* = &<0>;<2> call take_text ? (<1>)"
#define RECEIPT                                                                                    \
    SHOP "<2> call shop_receipt (<0>);<3> assert non_null(<2>);<4> call receipt_sum ? (<2>)"

static const struct example examples[] = {
    {"bytes", TEXT("\"abcd\""), .reachable = {"= \"abcd[^\"]", "= \"[a-d]{3}\"", "= \"[^a]bcd\""},
     .never = "char\\[[0-9]"},
    {"bytes",
     "<0> load unsigned char[2] = \"ab\";<1> load const void* = &<0>;<2> load size_t = len(<0>);"
     "<3> call hint_buffer ? (<1>, <2>)",
     .reachable = {"char\\[1\\]", "char\\[3\\]"}, .never = "!size_t = len\\(<0>\\)"},
    {"bytes", TEXT("\"one two six\""), .reachable = {"\"one six\"", "\"one two six [a-z]+\""},
     .never = "char\\[[0-9]"},
    {"phrase", TEXT("\"7\""), .reachable = {"= \"7 [a-z]+\"", "= \"255 "}, .never = "= \"[a-z]"},
    {"integer", "<0> load int = 100;<1> load int = const 5;<2> call take_ints ? (<0>, <1>)",
     .reachable = {"= 101;", "= 96;", "= 2147483647;", "= 12;"}, .never = "!const 5;"},
    {"integer", "<0> load int = 3 in 3..6;<1> call take_int ? (<0>)", .reachable = {"= 4 ", "= 6 "},
     .never = "!= [3-6] in", .rules = "func take_int[a] = $range(3, 7)"},
    {"integer",
     "<0> load int = 1;<1> call take_int ? (<0>);<2> load int = 7;<3> assert fatal eq(<1>, <2>)",
     .reachable = {"<0> load int = 2;"}, .never = "!<2> load int = 7;"},
    {"twins",
     "<0> load int = 9;<1> call take_int (<0>);<2> load int = 9;<3> load int = 9;<4> call "
     "take_ints ? (<2>, <3>)",
     .reachable = {"<0> load int = 17;.*<2> load int = 17;<3> load int = 9;"},
     .never = "!<3> load int = 9;"},
    {"noise",
     "<0> load unsigned char[300] = {};<1> load const void* = &<0>;<2> load size_t = len(<0>);"
     "<3> call hint_buffer ? (<1>, <2>)",
     .reachable = {"\\[300\\] = \"[^;]{300}"}, .never = "!char\\[300\\]"},
    {"swap", SHOP "<2> call shop_lock (<0>);<3> call shop_sell ? (<0>)",
     .reachable = {"shop_sell \\(<0>\\).*shop_sell \\?", "shop_lock \\?"},
     .never = "shop_(free|title)|" TWO_TRACKED},
    {"configure", SELL,
     .reachable = {"= 77;<3> call shop_configure \\(<0>, <2>\\);<4> call shop_sell \\? \\(<0>\\)",
                   "= 5;.*shop_configure.*shop_configure.*shop_sell \\?"},
     .never = "shop_configure \\?|shop_sell.*shop_configure|shop_new.*shop_new",
     .partner = "<0> load int = 77;<1> call shop_new ();<2> call shop_configure ? (<1>, <0>)"},
    {"reload", "<0> call ledger_new ();<1> assert non_null(<0>);<2> call ledger_total ? (<0>)",
     .reachable =
         {"<2> call ledger_print \\(<0>\\).*<4> call ledger_parse \\(<2>\\).*total \\? \\(<4>",
          "<2> load unsigned char\\[65536\\].*&<2>.*ledger_write.*&<2>.*ledger_read",
          "<2> file write.*ledger_save \\(<0>, <2>\\).*ledger_load \\(<2>\\)"},
     .never = "total \\? \\(<0>|" TWO_TRACKED},
    {"compare", TEXT("\"AB\""),
     .compared = {COMPARED_WITH_CONSTANT, {1, 1}, .words = {{'B'}, {'A'}}}, .reachable = {"\"BB\""},
     .never = "\"A[^B]\""},
    {"compare", TEXT("\"key=old\""),
     .compared = {COMPARED_BYTES, {3, 6}, .bytes = {"old", "longer"}},
     .reachable = {"\"key=longer"}, .never = "old"},
    {"compare", "<0> load int = 7;<1> load int = 9;<2> call take_ints ? (<0>, <1>)",
     .compared = {COMPARED_NUMBERS, {4, 4}, .words = {{123456}, {9}}},
     .reachable = {"= 123456;", "= 123457;"}, .never = "!<0> load int = 7;"},
    {"compare", TEXT("\"..AB..\""),
     .compared = {COMPARED_NUMBERS, {4, 4}, .words = {{0x4142}, {0x5859}}},
     .reachable = {"\"..XY..\""}, .never = "AB|YX"},
    {"compare", "<0> load int = 7;<1> call take_int ? (<0>)",
     .compared = {COMPARED_CONSTANT, {4, 4}, .words = {{123456}}}, .reachable = {"= 123456;"},
     .never = "= 7;"},
    {"compare", TEXT("\"ab\""), .compared = {COMPARED_NUMBERS, {8, 8}, .words = {{2}, {12}}},
     .reachable = {"\"ab[^\"\\]{10}\""}, .never = "\"ab\""},
    {"compare", "<0> load struct feed = {};<1> load struct feed* = &<0>;<2> call feed_pull ? (<1>)",
     .compared = {COMPARED_NUMBERS, {4, 4}, .words = {{0}, {5}}}, .reachable = {"flags: 5"},
     .never = "next: [0-9]"},
    {"compare",
     "<0> load unsigned char[0] = {};<1> load const void* = &<0>;<2> load size_t = len(<0>);"
     "<3> call hint_buffer ? (<1>, <2>)",
     .compared = {COMPARED_NUMBERS, {8, 8}, .words = {{0}, {16}}}, .reachable = {"\\[16\\] = \""},
     .never = "= \\{\\}"},
    {"sample", TEXT("\"a\""), .reachable = {"= \"plain\""}, .never = "zero"},
    {"sample",
     "<0> load unsigned char[2] = \"ab\";<1> load const void* = &<0>;<2> load size_t = len(<0>);"
     "<3> call hint_buffer ? (<1>, <2>)",
     .reachable = {"\\[6\\] = \"zero", "\\[5\\] = \"plain", "\\[12\\] = \"p"},
     .never = "!size_t = len\\(<0>\\)"},
    {"key",
     "<0> load char[] = \"{pen = {ink = 7}}\";<1> load const char* = &<0>;<2> call take_text (<1>);"
     "<3> load char[] = \"?\";<4> load const char* = &<3>;<5> call take_text ? (<4>)",
     .reachable = {"= \"pen\"", "= \"ink\"", "= \"pen\\.ink\""}, .never = "\"ink\\.pen\""},
    {"prime", "<0> call shop_new ? ()",
     .compared = {COMPARED_NUMBERS, {4, 4}, .words = {{123456}, {654321}}},
     .reachable = {"= 123456;.*call take_int.*shop_new \\?", "= 654321;"}, .never = TWO_TRACKED},
    {"body",
     SHOP
     "<2> load void(*)(void) = callback;<3> call take_handler (<2>);<4> call shop_sell ? (<0>)",
     .reachable = {"enter <[0-9]+> during <[0-9]+>;.*call shop_receipt \\? \\(<0>\\)"},
     .never = TWO_TRACKED "|enter.*shop_free"},
    {"float", "<0> load double = 0.25;<1> call take_real ? (<0>)",
     .reachable = {"= -1(\\.0)?;", "= 0\\.2500", "inf|nan"}, .never = "load int"},
    {"element",
     "<0> load int[6] = {1, 1, 1, 1, 1, 1};<1> load const int* = &<0>;"
     "<2> call hint_declared ? (<1>)",
     .reachable = {"\\{2, 1,", "1, 0\\}"}, .never = "[{ ][2-9][0-9]*,.* [2-9][0-9]*[,}]"},
    {"resize", "<0> load int[8] = {1, 2};<1> load const int* = &<0>;<2> call hint_declared ? (<1>)",
     .reachable = {"\\{1, 2, 1, 2\\}", "= \\{1\\}", "int\\[[0-9]{3}\\]"},
     .never = "int\\[[0-5]\\]"},
    {"resize",
     "<0> load char[] = \"a\";<1> load const char*[3] = {&<0>, &<0>};"
     "<2> load const char*const* = &<1>;<3> load double = 0;<4> load int = 0;"
     "<5> call take_names ? (<2>, <3>, <4>)",
     .reachable = {"\\[2\\] = \\{&<0>\\}", "\\[4\\] = \\{&<0>, &<0>, &<.>\\}"},
     .never = "\\[2\\] = \\{[^}]*,|\\[3\\] = \\{[^}]*,[^}]*,"},
    {"null", TEXT("\"a\""), .reachable = {"^<0> load const char\\* = null;<1> call"},
     .never = "char\\[\\]"},
    {"remove", SHOP "<2> call shop_lock (<0>);<3> call shop_sell ? (<0>)",
     .reachable = {"^<0> call shop_new \\(\\);<1> assert non_null\\(<0>\\);<2> call shop_sell"},
     .never = "!shop_new.*shop_sell \\?"},
    {"field",
     "<0> load union price = {cents: 1};<1> load union price* = &<0>;<2> call take_price ? (<1>)",
     .reachable = {"\\{cents: 2\\}", "\\{rate: ", "\\{words: &"}, .never = "price = \\{[^}]*,"},
    {"argument", SELL, .reachable = {"shop_restore", "shop\\* = null"},
     .never = "load (struct )?shop ="},
    {"insert", SELL, .reachable = {"shop_lock \\(<0>\\).*shop_sell", "shop_configure \\(<0>,"},
     .never = "shop_free|" TWO_TRACKED},
    {"append", SELL, .reachable = {"shop_sell \\(<0>\\).*shop_free \\? \\(<0>\\)"},
     .never = TWO_TRACKED},
    {"append", SHOP "<2> call shop_free ? (<0>)", .reachable = {"shop_sell \\?"},
     .never = "shop_free \\(<0>\\).*call [^;]*\\(<0>[,)]"},
    {"repeat", SELL, .reachable = {"shop_sell \\(<0>\\);<3> call shop_sell \\? \\(<0>\\)"},
     .never = TWO_TRACKED},
    {"loop", SELL,
     .reachable = {"repeat [0-9]+ \\(<2>\\) until changed$", "repeat [0-9]+ \\(<2>\\)$"},
     .never = "repeat.*<0>"},
    {"loop",
     "<0> load unsigned char[2] = \"ab\";<1> load const void* = &<0>;<2> load size_t = len(<0>);"
     "<3> call hint_buffer ? (<1>, <2>)",
     .reachable = {"\"abab\";<5> repeat 2 \\(<3>\\).* feed <0> from <4>"}, .never = "!repeat"},
    {"variadic",
     "<0> load char[] = const \"a\";<1> load const char* = &<0>;<2> call take_printf ? (<1>)",
     .reachable = {"load double.*const \"%[0-9.]*f ?\"", "const \"%s ?\""}, .never = "!const \"%"},
    {"variadic", "<0> load int = 1;<1> call take_option ? (<0>)",
     .reachable = {"load long = .*take_option \\? \\(<0>, <1>\\)", "long\\[512\\]"},
     .never = "\\(<0>\\)"},
    {"set_field",
     "<0> load struct feed = {};<1> load struct feed* = &<0>;<2> call feed_pull (<1>);"
     "<3> call feed_pull ? (<1>)",
     .reachable = {"feed_pull \\(.*update <0>\\[next\\].*update <0>\\[next_len\\].*feed_pull \\?"},
     .never = "update <0>\\[(flags|done)"},
    {"setting",
     "<0> load int = 9;<1> load struct shop_config = {};<2> load struct shop_config* = &<1>;"
     "<3> call shop_defaults (<2>);<4> call shop_lay_out ? (<2>, <0>)",
     .reachable = {"update <1>\\[floors\\]", "update <1>\\[door_width\\] = <0>"},
     .never = "update.*shop_defaults"},
    {"size",
     SHOP "<2> load char[4] = {};<3> load char* = &<2>;<4> load size_t = len(<2>);"
          "<5> call shop_copy_title ? (<0>, <3>, <4>)",
     .reachable = {"<2> call shop_title_size \\(<0>\\);<3> load char\\[<2>\\].*len\\(<3>\\)"},
     .never = "char\\[4\\]", .rules = "func shop_copy_title[size] = $len(out)"},
    {"graft", SELL,
     .reachable = {"\"saved\".*shop_restore.*shop_lock \\(<2>\\).*shop_sell \\? \\(<2>\\)"},
     .never = "shop_new|" TWO_TRACKED,
     .partner = "<0> load char[] = \"saved\";<1> load const char* = &<0>;"
                "<2> call shop_restore (<1>);<3> call shop_lock ? (<2>)"},
    {"splice", SELL,
     .reachable = {"= 77;<3> call shop_configure \\(<0>, <2>\\);<4> call shop_sell \\? \\(<0>\\)",
                   "shop_sell \\(<0>\\);.*shop_configure \\? \\(<0>,"},
     .never = TWO_TRACKED "|shop_configure [? ]*\\(<[1-9]",
     .partner = "<0> load int = 77;<1> call shop_new ();<2> call shop_configure ? (<1>, <0>)"},
    {"splice", SELL, .reachable = {"shop_get_shelf \\(<0>,.*shelf_count"},
     .never = "= null;<.> call (shop_sell|shelf_count)",
     .partner = SHOP "<2> load shelf* = null;<3> load shelf** = &<2>;"
                     "<4> call shop_get_shelf (<0>, <3>);<5> call shelf_count ? (<2>)"},
    {"recall", TEXT("\"a\""), .reachable = {"^<0> load char\\[\\] = \"kept\";<1> load"},
     .never = "\"a\"", .partner = TEXT("\"kept\"")},
    {"update", RECEIPT, .reachable = {"update <2>\\[0.sum\\]"},
     .never = "update <0>|update <2>\\[0.note\\]"},
    {"forge", RECEIPT, .reachable = {"load struct receipt = "}, .never = "load (struct )?shop ="},
};

static void read_program(struct prog *prog, const char *text)
{
    struct buffer lines = {0};
    struct error error;
    for (; *text; text++)
        buffer_append(&lines, *text == ';' ? "\n" : text, 1);
    if (!text_parse(prog, "example", buffer_text(&lines), lines.size, &error))
        fail_msg("%s in\n%s", error.text, buffer_text(&lines));
    buffer_free(&lines);
}

static const char *write_program(const struct prog *prog, struct buffer *out)
{
    out->size = 0;
    for (uint32_t i = 0; i < prog->count; i++) {
        buffer_append(out, ";", i > 0);
        text_print_stmt(prog->stmts[i], out);
    }
    return buffer_text(out);
}

static const struct mutation *find_mutation(const char *name)
{
    size_t i = 0;
    while (i + 1 < MUTATION_KINDS && strcmp(mutations[i].name, name) != 0)
        i++;
    assert_string_equal(mutations[i].name, name);
    return &mutations[i];
}

static struct prog *give_partner(void *context)
{
    struct prog *partner = context;
    return partner->count ? partner : NULL;
}

static struct prog *give_setter(void *context, const struct sort *sort)
{
    (void)sort;
    return give_partner(context);
}

static struct clues clues;

static struct clues *give_clues(void *context)
{
    (void)context;
    return &clues;
}

// In which a name may follow a number, and end the text.
static const struct language *give_language(void *context, const struct stmt *text,
                                            uint32_t *viable)
{
    (void)context, (void)text;
    static struct arena arena;
    static struct language language;
    struct cursor cursor = {0};
    *viable = UINT32_MAX;
    if (!language.arena)
        language_open(&language, &arena);
    for (uint16_t token = TOKEN_NUMBER; cursor.last != TOKEN_NAME; token = TOKEN_NAME) {
        language_note_step(&language, &cursor, token, true);
        language_advance(&language, &cursor, token);
    }
    language_note_end(&language, &cursor);
    return &language;
}

static void gather_clues(const struct example *example, struct prog *prog, struct rng *rng)
{
    static struct comparisons log = {.count = 1};
    log.items[0] = example->compared;
    read_program(prog, example->before);
    memset(&clues, 0, sizeof clues);
    clues_gather(&clues, &log, prog, rng);
}

// Fills `results` with what the mutation makes, once refined. Gives how many.
static size_t collect(const struct example *example, struct buffer results[TRIES])
{
    struct rules *rules = shop_rules(example->rules ? example->rules : "");
    struct prog prog = {.api = rules->api};
    struct prog partner = prog;
    struct pool pool = {.scratch = prog};
    struct rng rng = {1};
    struct word words[] = {{(const uint8_t *)"plain", 5}, {(const uint8_t *)"zero\0!", 6}};
    struct samples samples = {.general = {words, COUNT_OF(words)}, .size = 11};
    struct mutator mutator = {
        .generator = {.prog = &prog, .rules = rules, .rng = &rng, .pool = &pool},
        .partner = give_partner,
        .setter = give_setter,
        .clues = give_clues,
        .language = give_language,
        .samples = &samples,
        .context = &partner};
    gather_clues(example, &prog, &rng);
    if (example->partner)
        read_program(&partner, example->partner);
    const struct stmt *call = prog_target(&partner);
    if (call)
        pool_keep(&pool, pool_key_of_argument(call->function, 0), &rng, &partner, call->operands[0],
                  call->index);
    size_t count = 0;
    for (int i = 0; i < TRIES; i++) {
        read_program(&prog, example->before);
        mutator.generator.may_forge = false;
        prog.stmts[0]->is_phrased = true;
        if (!find_mutation(example->mutation)->apply(&mutator))
            continue;
        assert_true(refine(&mutator.generator) && prog_validate(&prog, NULL));
        write_program(&prog, &results[count++]);
        struct breach breach;
        assert_true(refine_check(&prog, rules, &breach) ||
                    (breach.is_mark && mutator.generator.may_forge));
    }
    prog_free(&prog);
    prog_free(&partner);
    pool_free(&pool);
    samples_free(&samples);
    rules_free(rules);
    return count;
}

static const char *find_match(struct buffer *results, size_t count, const char *pattern)
{
    for (size_t i = 0; i < count; i++)
        if (story_matches(buffer_text(&results[i]), pattern))
            return buffer_text(&results[i]);
    return NULL;
}

static void mutations_reach_what_they_should(void **state)
{
    (void)state;
    static struct buffer results[TRIES];
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        const struct example *example = &examples[i];
        size_t count = collect(example, results);
        for (size_t j = 0; j < COUNT_OF(example->reachable) && example->reachable[j]; j++)
            if (!find_match(results, count, example->reachable[j]))
                fail_msg("%s never gave %s, but only such as %s", example->mutation,
                         example->reachable[j], buffer_text(&results[0]));
        const char *wrong = find_match(results, count, example->never);
        if (wrong)
            fail_msg("%s gave %s", example->mutation, wrong);
    }
}

static void every_mutation_has_an_example(void **state)
{
    (void)state;
    for (size_t i = 0; i < MUTATION_KINDS; i++) {
        size_t j = 0;
        while (j < COUNT_OF(examples) && strcmp(examples[j].mutation, mutations[i].name) != 0)
            j++;
        if (j == COUNT_OF(examples))
            fail_msg("%s has none", mutations[i].name);
    }
}

static void a_sweep_adds_each_related_call_on_either_side(void **state)
{
    (void)state;
    static struct buffer results[TRIES];
    struct rules *rules = shop_rules("");
    struct prog prog = {.api = rules->api};
    struct mutator mutator = {
        .generator = {.prog = &prog, .rules = rules, .rng = &(struct rng){1}}};
    size_t count = 0;
    for (uint32_t cursor = 0; cursor < 2 * rules->api->function_count;) {
        read_program(&prog, SELL);
        if (mutate_sweep(&mutator, &cursor) && mutate_finish(&mutator))
            write_program(&prog, &results[count++]);
    }
    assert_non_null(find_match(results, count, "shop_lock \\(<0>\\);<3> call shop_sell \\?"));
    assert_non_null(
        find_match(results, count, "shop_sell \\(<0>\\);<3> call shop_free \\? \\(<0>"));
    assert_null(find_match(results, count, "take_int|shop_free \\(|shop_new.*shop_new"));
    prog_free(&prog);
    rules_free(rules);
}

static void arguments_that_worked_are_recalled_together(void **state)
{
    (void)state;
    struct rules *rules = shop_rules("");
    struct prog prog = {.api = rules->api};
    struct pool pool = {.scratch = prog};
    struct rng rng = {1};
    struct buffer text = {0};
    read_program(&prog, "<0> load int = 1234;<1> load int = 5678;<2> call take_ints ? (<0>, <1>)");
    const struct function *function = prog_target(&prog)->function;
    pool_keep_call(&pool, &rng, &prog, prog_target(&prog));
    struct generator generator = {.prog = &prog, .rules = rules, .rng = &rng, .pool = &pool};
    unsigned recalled = 0;
    for (int i = 0; i < 100; i++) {
        generate_program(&generator, function);
        recalled += story_matches(write_program(&prog, &text), "= 1234;<1> load int = 5678;");
    }
    assert_in_range(recalled, 50, 80);
    buffer_free(&text);
    pool_free(&pool);
    prog_free(&prog);
    rules_free(rules);
}

// Keeps each candidate that matches `matters`.
static void assert_shrinks(const char *rules_text, const char *before, const char *matters,
                           const char *after)
{
    struct rules *rules = shop_rules(rules_text);
    struct prog prog = {.api = rules->api};
    struct shrinker shrinker = {0};
    struct buffer text = {0};
    read_program(&prog, before);
    shrink_start(&shrinker, &prog, rules, true);
    while (shrink_next(&shrinker))
        shrink_judge(&shrinker, story_matches(write_program(&shrinker.candidate, &text), matters));
    assert_string_equal(write_program(&shrinker.best, &text), after);
    buffer_free(&text);
    shrink_free(&shrinker);
    prog_free(&prog);
    rules_free(rules);
}

static void shrinking_keeps_only_what_matters(void **state)
{
    (void)state;
    static const char calls[] = SHOP "<2> load int = 900;<3> call shop_configure (<0>, <2>);"
                                     "<4> call shop_lock (<0>);<5> call shop_sell ? (<0>)";
    static const char configured[] =
        SHOP "<2> load int = 0;<3> call shop_configure (<0>, <2>);<4> call shop_sell ? (<0>)";
    assert_shrinks("", calls, "call", SELL);
    assert_shrinks("", calls, "shop_configure", configured);
    assert_shrinks("ctx shop_sell[$0] <- shop_configure", calls, "call", configured);
    assert_shrinks("", TEXT("\"some text with X inside\""), "X", TEXT("\"X\""));
    // A NULL could make a bug look like hardening.
    assert_shrinks("", TEXT("\"abc\""), "call", TEXT("\"\""));
}

// Mending an early statement prunes before the call that needs another has been seen.
static void refining_spares_a_required_call(void **state)
{
    (void)state;
    struct rules *rules = shop_rules("ctx take_int[*] <- shop_configure; "
                                     "func shop_restore[$0] = $non_null");
    struct prog prog = {.api = rules->api};
    struct buffer text = {0};
    read_program(&prog, "<0> load const char* = null;<1> call shop_restore (<0>);"
                        "<2> load int = 4242;<3> call shop_configure (<1>, <2>);"
                        "<4> load int = 1;<5> call take_int ? (<4>)");
    assert_true(
        refine(&(struct generator){.prog = &prog, .rules = rules, .rng = &(struct rng){1}}));
    assert_non_null(strstr(write_program(&prog, &text), "= 4242;"));
    buffer_free(&text);
    prog_free(&prog);
    rules_free(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mutations_reach_what_they_should),
        cmocka_unit_test(every_mutation_has_an_example),
        cmocka_unit_test(a_sweep_adds_each_related_call_on_either_side),
        cmocka_unit_test(arguments_that_worked_are_recalled_together),
        cmocka_unit_test(shrinking_keeps_only_what_matters),
        cmocka_unit_test(refining_spares_a_required_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
