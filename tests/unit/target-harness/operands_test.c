// A compare instruction that has become a breakpoint must do just what it did, and be logged.
#include "tests/unit/support/group.h"

#include <inttypes.h>

static const struct shared_run *run_with(unsigned flags)
{
    struct run_request request = {
        .bytes = &rig.binary, .flags = flags | RUN_OBSERVE, RIG_TIMEOUT_MS};
    const struct shared_run *run = runner_run(rig.runner, request, NULL);
    assert_non_null(run);
    return run;
}

static uint64_t result_with(unsigned flags, uint32_t call)
{
    const struct shared_event *result = rig_event(run_with(flags), EVENT_RESULT, call);
    assert_non_null(result);
    return result->value;
}

static void pack(const char *function, int64_t left, int64_t right)
{
    rig_pack(&rig, arena_format(&rig.arena,
                                "<0> load long = %" PRId64 "; <1> load long = %" PRId64
                                "; call %s ? (<0>, <1>)",
                                left, right, function));
}

static void the_flags_are_those_of_the_instruction(void **state)
{
    (void)state;
    static const char *const forms[] = {"by_bytes",   "by_second_byte", "by_halves",
                                        "by_element", "by_global",      "by_constant"};
    static const int64_t numbers[] = {0,      1,         -7,        127,       128,
                                      0x8000, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        for (size_t i = 0; i < COUNT_OF(numbers) * COUNT_OF(numbers); i++) {
            pack(forms[form], numbers[i / COUNT_OF(numbers)], numbers[i % COUNT_OF(numbers)]);
            uint64_t plain = result_with(0, 2);
            assert_int_equal(result_with(RUN_COMPARE, 2), plain);
        }
    }
}

static void expect_log(const char *function, enum comparison_kind kind, uint8_t size,
                       uint64_t right, uint64_t left)
{
    pack(function, 0x1122334455, 0x66778899aa);
    run_with(RUN_COMPARE);
    const struct comparisons *log = runner_comparisons(rig.runner);
    assert_int_equal(log->count, 1);
    assert_true(log->items[0].kind == kind && log->items[0].sizes[0] == size);
    assert_int_equal(log->items[0].words[0][0], right);
    assert_int_equal(log->items[0].words[1][0], left);
}

static void both_operands_are_logged(void **state)
{
    (void)state;
    expect_log("by_bytes", COMPARED_NUMBERS, 1, 0xaa, 0x55);
    expect_log("by_second_byte", COMPARED_NUMBERS, 1, 0xaa, 0x55);
    expect_log("by_halves", COMPARED_NUMBERS, 2, 0x99aa, 0x4455);
    expect_log("by_element", COMPARED_NUMBERS, 4, 0x778899aa, 0x22334455);
    expect_log("by_global", COMPARED_NUMBERS, 8, 0x66778899aa, 0x1122334455);
    expect_log("by_constant", COMPARED_WITH_CONSTANT, 8, (uint64_t)-7, 0x1122334455);
}

static void a_bad_operand_faults_at_its_instruction(void **state)
{
    (void)state;
    rig_pack(&rig, "<0> load const char* = null; call through ? (<0>)");
    uint64_t pc = run_with(0)->fault.pc;
    const struct shared_run *run = run_with(RUN_COMPARE);
    assert_true(run->fault.kind == FAULT_NULL && run->fault.pc == pc);
}

static void data_among_the_code_is_left_alone(void **state)
{
    (void)state;
    rig_pack(&rig, "call table_start ? ()");
    assert_int_equal(result_with(RUN_COMPARE, 0), 0x3c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_operands_are_logged),
        cmocka_unit_test(a_bad_operand_faults_at_its_instruction),
        cmocka_unit_test(data_among_the_code_is_left_alone),
        cmocka_unit_test(the_flags_are_those_of_the_instruction),
    };
    group_use_fixture("compares", "-O1");
    return RUN_GROUP("native", tests, RIG_SHARED) + RUN_GROUP("static", tests, RIG_STATIC) +
           RUN_GROUP("qemu", tests, RIG_QEMU);
}
