// Loops, callbacks that act, variable arguments and outputs, in the real harness.
#include "base/file.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/rules/callback.h"
#include "prog/text/text.h"
#include "runner/fault.h"
#include "tests/unit/support/group.h"
#include "tests/unit/support/test.h"

#include <stdlib.h>
#include <string.h>

#define TALLY "<0> call act_tally_new (); "
#define FEED                                                                                       \
    TALLY "<1> load unsigned char[2] = \"ab\"; <2> load unsigned char* = &<1>;"                    \
          "<3> load size_t = len(<1>); <4> call act_tally_feed ? (<0>, <2>, <3>);"

static void parse(struct prog *prog, const char *text)
{
    struct error error;
    *prog = (struct prog){.api = rig.api};
    if (!text_parse(prog, "text", text, strlen(text), &error))
        fail_msg("%s", error.text);
}

// Through the binary form and the printer.
static const char *reprinted(const char *text)
{
    struct prog prog = {.api = rig.api};
    struct buffer out = {0};
    rig_pack(&rig, text);
    assert_true(binary_decode(&prog, rig.binary.data, rig.binary.size, NULL));
    text_print(&prog, &out);
    const char *copy = arena_format(&rig.arena, "%s", buffer_text(&out));
    buffer_free(&out);
    prog_free(&prog);
    return copy;
}

static void programs_give_their_results(void **state)
{
    (void)state;
    struct buffer file = {0};
    assert_true(file_read("tests/fixtures/acting/programs.txt", LIMIT_FILE_SIZE, &file, NULL));
    for (const char *next = buffer_text(&file); *next;) {
        const char *end = strstr(next, "\n\n");
        size_t size = end ? (size_t)(end - next) + 2 : strlen(next);
        const char *text = reprinted(arena_format(&rig.arena, "%.*s", (int)size, next));
        assert_string_equal(reprinted(text), text);
        int64_t result = rig_result(&rig, text);
        if (result != strtoll(next + strlen("//"), NULL, 10))
            fail_msg("%lld from %s", (long long)result, text);
        next += size;
    }
    buffer_free(&file);
    assert_int_equal(rig_result(&rig, "<0> load char[] = \"sd\"; <1> load char* = &<0>;"
                                      "<2> load void* = null; <3> load int = 40;"
                                      "call act_add_list (<1>, <2>, <1>, <3>)"),
                     42);
}

static void a_reader_that_cannot_give_a_count_escapes(void **state)
{
    (void)state;
    assert_int_equal(rig_run(&rig,
                             "<0> load char[] = \"ab\"; <1> load act_io_fn = callback reads <0>;"
                             "call act_sum_exact (<1>)")
                         ->outcome,
                     OUTCOME_ESCAPE);
}

static void wrong_forms_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"<0> load int = 1; load act_read_fn = callback reads <0>", "an array of bytes"},
        {"<0> load char[2] = {}; load act_status_fn = callback reads <0>", "no buffer to fill"},
        {"<0> load char[] = \"a\"; load act_read_fn = callback writes <0>", "not a string"},
        {"<0> load int = 1; load act_io_fn = callback returns <0>", "gives one"},
        {"load act_vote_fn = callback allocates", "give memory"},
        {"<0> load int = 1; repeat 2 (<0>)", "repeats calls and updates"},
        {"repeat 2 ()", "needs a call"},
        {FEED "repeat 2 (<4>) until changed", "an integer or a pointer"},
        {FEED "repeat 2 (<4>) feed <1> from <1>", "another to fill it from"},
        {FEED "repeat 2 (<4>) feed <1> from <3>", "another to fill it from"},
        {"<0> load char* = null; <1> load float = 1; call act_add (<0>, <1>)", "not float"},
        {TALLY "call act_tally_step (<0>, <0>)", "takes 1 argument, not 2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct prog prog = {.api = rig.api};
        struct error error;
        assert_false(text_parse(&prog, "text", cases[i][0], strlen(cases[i][0]), &error));
        if (!strstr(error.text, cases[i][1]))
            fail_msg("%s", error.text);
        prog_free(&prog);
    }
}

static void assert_peels(const char *text, const char *ending)
{
    struct prog prog;
    struct buffer out = {0};
    parse(&prog, text);
    struct shared_fault fault = rig_run(&rig, text)->fault;
    assert_int_equal(fault.statement, prog.count - 1);
    assert_true(fault_leave_loop(&prog, &fault));
    text_print(&prog, &out);
    assert_string_equal(buffer_text(&out) + out.size - strlen(ending), ending);
    const struct shared_run *run = rig_run(&rig, buffer_text(&out));
    assert_int_equal(run->fault.kind, FAULT_ABORT);
    assert_int_equal(run->fault.statement, fault.statement);
    buffer_free(&out);
    prog_free(&prog);
}

static void a_faulting_round_is_spelt_out(void **state)
{
    (void)state;
    assert_peels(TALLY "<1> call act_tally_step (<0>); repeat 99 (<1>)",
                 "<2> repeat 38 (<1>)\n<3> call act_tally_step (<0>)\n");
    assert_peels(FEED "<5> load char[] = \"cd!fgh\"; repeat 9 (<4>) feed <1> from <5>",
                 "<6> repeat 1 (<4>) feed <1> from <5>\n<7> load unsigned char[2] = \"!f\"\n"
                 "<8> load unsigned char* = &<7>\n<9> load size_t = len(<7>)\n"
                 "<10> call act_tally_feed ? (<0>, <8>, <9>)\n");
    assert_peels(FEED "<5> load char[] = \"!d\"; repeat 9 (<4>) feed <1> from <5>",
                 "<9> call act_tally_feed ? (<0>, <7>, <8>)\n");
}

static void rounds_are_no_new_coverage(void **state)
{
    (void)state;
    rig_run(&rig, TALLY "<1> call act_tally_step ? (<0>); repeat 20 (<1>)");
    struct runner_map map = runner_map(rig.runner);
    uint8_t most = 0;
    for (uint32_t i = map.first_edge; i < map.size; i++)
        most = MAX_OF(most, map.counts[i]);
    assert_int_equal(most, 1);
}

static void rules_cover_loops_and_formats(void **state)
{
    (void)state;
#define FORMAT(text)                                                                               \
    "<0> load char[] = const \"" text "\"; <1> load char* = &<0>; <2> load int = 1;"
    static const struct {
        const char *text;
        bool is_kept;
    } cases[] = {
        {FEED "repeat 2 (<4>)", true},
        {FEED "call act_tally_free (<0>); repeat 2 (<4>)", false},
        {TALLY "<1> call act_tally_free (<0>); repeat 2 (<1>)", false},
        {TALLY "repeat 2 (<0>)", false},
        {FORMAT("%-5d%% %s") "call act_printf (<1>, <2>, <1>)", true},
        {FORMAT("%d %d") "call act_printf (<1>, <2>)", false},
        {FORMAT("%s") "call act_printf (<1>, <2>)", false},
        {FORMAT("%ld") "call act_printf (<1>, <2>)", false},
        {FORMAT("%n") "call act_printf (<1>, <1>)", false},
        {FORMAT("%d%") "call act_printf (<1>, <2>)", false},
    };
    struct rules *rules = rules_new(rig.api);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct prog prog;
        parse(&prog, cases[i].text);
        if (refine_check(&prog, rules, NULL) != cases[i].is_kept)
            fail_msg("%s", cases[i].text);
        prog_free(&prog);
    }
    rules_free(rules);
}

static void names_say_what_a_callback_is_for(void **state)
{
    (void)state;
    static const struct {
        const char *type, *name;
        enum callback_behaviour asked;
    } cases[] = {
        {"act_io_fn", "read_data", CALLBACK_READ},
        {"act_io_fn", "xWrite", CALLBACK_WRITE},
        {"act_io_fn", "handler", CALLBACK_ZERO},
        {"act_read_fn", "", CALLBACK_READ},
        {"act_status_fn", "input", CALLBACK_ZERO},
        {"act_alloc_fn", "zalloc", CALLBACK_ALLOCATE},
        {"act_alloc_fn", "my_realloc", CALLBACK_ZERO},
        {"act_vote_fn", "read", CALLBACK_ZERO},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(callback_asked(api_type(rig.api, cases[i].type),
                                        &(struct usage){.name = cases[i].name}),
                         cases[i].asked);
}

static void doubtful_signatures_are_told_apart(void **state)
{
    (void)state;
    static const struct {
        const char *result, *params[3];
        unsigned kinds;
        int size;
    } cases[] = {
        {"void", {"void*", "int"}, CALLFUZZ_MOVES, CALLFUZZ_NO_ROLE},
        {"void", {"void*", "long", "void*"}, CALLFUZZ_MOVES, CALLFUZZ_NO_ROLE},
        {"long",
         {"void*", "long", "void*"},
         CALLFUZZ_READS | CALLFUZZ_WRITES | CALLFUZZ_COUNTS | CALLFUZZ_MOVES,
         1},
        {"long", {"void*"}, CALLFUZZ_TELLS, CALLFUZZ_NO_ROLE},
        {"void", {"void*", "long", "long"}, CALLFUZZ_READS | CALLFUZZ_WRITES | CALLFUZZ_UNSURE, 1},
        {"void", {"void*", "void*", "int"}, CALLFUZZ_READS | CALLFUZZ_WRITES | CALLFUZZ_MOVES, 2},
        {"void*", {"int", "long"}, CALLFUZZ_ALLOCATES | CALLFUZZ_UNSURE, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct type *params[COUNT_OF(cases[0].params)];
        uint32_t count = 0;
        for (; count < COUNT_OF(cases[i].params) && cases[i].params[count]; count++)
            params[count] = api_type(rig.api, cases[i].params[count]);
        struct callfuzz_roles roles = callback_roles(
            api_function_type(rig.api, api_type(rig.api, cases[i].result), params, count, false));
        assert_int_equal(roles.cf_kinds, cases[i].kinds);
        assert_int_equal(roles.cf_size, cases[i].size);
        assert_int_equal(roles.cf_count, CALLFUZZ_NO_ROLE);
    }
}

static void what_is_written_is_gathered(void **state)
{
    (void)state;
    rig_pack(&rig, "<0> load char[64] = {}; <1> load act_status_fn = callback writes <0>;"
                   "<2> load char[9] = \"untouched\"; file read <2>; call act_say_status (<1>)");
    rig_run_binary(&rig, RUN_GATHER, RIG_TIMEOUT_MS);
    const struct shared_outputs *outputs = runner_outputs(rig.runner);
    assert_int_equal(outputs->count, 1);
    assert_int_equal(outputs->items[0].size, strlen("hellohello"));
    assert_memory_equal(outputs->items[0].bytes, "hellohello", strlen("hellohello"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_give_their_results),
        cmocka_unit_test(a_reader_that_cannot_give_a_count_escapes),
        cmocka_unit_test(wrong_forms_are_refused),
        cmocka_unit_test(a_faulting_round_is_spelt_out),
        cmocka_unit_test(rounds_are_no_new_coverage),
        cmocka_unit_test(rules_cover_loops_and_formats),
        cmocka_unit_test(names_say_what_a_callback_is_for),
        cmocka_unit_test(doubtful_signatures_are_told_apart),
        cmocka_unit_test(what_is_written_is_gathered),
    };
    group_use_fixture("../acting/acting", "-O1");
    return RUN_GROUP("plain", tests, RIG_SHARED) + RUN_GROUP("aarch64", tests, RIG_ARM);
}
