// The parts of recording that need no other process: the calling convention, and loops.
#include "learn/record/capture/abi.h"
#include "learn/record/cut.h"
#include "prog/text/text.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/test.h"

#include <string.h>
#include <unistd.h>

static uint64_t next_bits(struct abi *abi, struct arena *arena, const char *type)
{
    return datum_bits(abi_next(abi, arena, api_type(shop_api(), type)));
}

static void arguments_come_from_registers_and_then_the_stack(void **state)
{
    (void)state;
    const uint64_t stack[] = {70, 71, 80};
    struct tap_message message = {.frame = {.words = {1, UINT32_MAX, 3, 4, 5, 6},
                                            .vectors = {{9}},
                                            .stack = (uintptr_t)stack}};
    struct remote remote = remote_open(getpid());
    struct arena arena = {0};
    struct abi abi = abi_start(&remote, &message, api_type(shop_api(), "int"));
    assert_int_equal(next_bits(&abi, &arena, "long"), 1);
    assert_int_equal(next_bits(&abi, &arena, "int"), UINT64_MAX);
    assert_int_equal(next_bits(&abi, &arena, "double"), 9);
    struct datum till = abi_next(&abi, &arena, api_type(shop_api(), "struct till"));
    assert_int_equal(datum_bits(datum_part(&arena, till, 1)), 4);
    assert_int_equal(next_bits(&abi, &arena, "long"), 5);
    // One register is left, so a struct that needs two goes on the stack, and the next takes that.
    assert_int_equal(next_bits(&abi, &arena, "struct till"), 70);
    assert_int_equal(next_bits(&abi, &arena, "long"), 6);
    assert_int_equal(next_bits(&abi, &arena, "long"), 80);
    abi = abi_start(&remote, &message, api_type(shop_api(), "struct order"));
    assert_int_equal(next_bits(&abi, &arena, "unsigned int"), UINT32_MAX);
    arena_free(&arena);
}

static void a_read_stops_at_the_environment(void **state)
{
    (void)state;
    char bytes[64];
    struct remote remote = remote_open(getpid());
    assert_true(remote.environment_start > 0);
    assert_int_equal(remote_read(&remote, remote.environment_start - 5, bytes, sizeof bytes), 5);
    assert_int_equal(remote_read(&remote, 8, bytes, sizeof bytes), 0);
}

// Two shops are used in turns, and the first is locked and sold from four times.
static void read_trace(struct trace *trace)
{
    static const char text[] =
        "<0> call shop_new (); <1> call shop_new (); call shop_lock (<1>);"
        "call shop_lock (<0>); call shop_sell (<0>); call shop_lock (<0>); call shop_sell (<0>);"
        "call shop_lock (<0>); call shop_sell (<0>); call shop_lock (<0>); call shop_sell (<0>);"
        "call shop_title (<0>)";
    assert_true(text_parse(&trace->prog, "trace", text, strlen(text), NULL));
    for (uint32_t i = 0; i < trace->prog.count; i++) {
        struct stmt *call = trace->prog.stmts[i];
        struct note *note = trace_note(trace, call);
        ARENA_PUSH(&trace->prog.arena, trace->calls, trace->call_count, call);
        note->is_handle = i < 2;
        note->result = note->is_handle;
        if (call->operand_count) {
            note->likeness = call->function->hash + call->operands[0]->index;
            trace_add_changer(trace, call->operands[0], call);
        }
    }
}

static void a_cut_has_only_its_own_handles_calls_with_their_loop(void **state)
{
    (void)state;
    struct rules *rules = shop_rules("");
    struct trace trace = {.prog = {.api = rules->api}, .rules = rules};
    struct cutter cutter = {.trace = &trace};
    struct cut cut = {.prog = {.api = rules->api}};
    struct buffer text = {0};
    read_trace(&trace);
    trace_fold(&trace);
    assert_true(cut_program(&cutter, trace.calls[trace.call_count - 1], true, CUT_WHOLE, &cut));
    text_print(&cut.prog, &text);
    assert_string_equal(buffer_text(&text),
                        "<0> call shop_new ()\n<1> assert non_null(<0>)\n"
                        "<2> call shop_lock (<0>)\n<3> call shop_sell (<0>)\n"
                        "<4> repeat 3 (<2>, <3>)\n<5> call shop_title ? (<0>)\n");
    assert_true(cut_program(&cutter, trace.calls[trace.call_count - 1], true, 0, &cut));
    assert_int_equal(cut.prog.count, 3);
    buffer_free(&text);
    prog_free(&cut.prog);
    arena_free(&cutter.scratch);
    trace_free(&trace);
    rules_free(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_come_from_registers_and_then_the_stack),
        cmocka_unit_test(a_read_stops_at_the_environment),
        cmocka_unit_test(a_cut_has_only_its_own_handles_calls_with_their_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
