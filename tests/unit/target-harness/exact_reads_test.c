// An exact run finds a read just outside a block, and raises no alarm over a right one.
#include "tests/unit/support/group.h"
#include "tests/unit/support/test.h"

static const struct shared_run *call(const char *function, int first, int second)
{
    rig_pack(&rig, arena_format(&rig.arena,
                                "<0> load int = %d\n<1> load int = %d\n<2> call %s (<0>, <1>)",
                                first, second, function));
    return rig_run_binary(&rig, RUN_EXACT, RIG_TIMEOUT_MS);
}

static void expect_fault(const char *function, int first, int second, enum fault_kind kind,
                         uint32_t size)
{
    const struct shared_run *run = call(function, first, second);
    if (run->outcome != OUTCOME_FAULT || run->fault.kind != kind || run->fault.is_write ||
        run->fault.object_size != size)
        fail_msg("%s(%d, %d): outcome %u, fault %u: %s", function, first, second, run->outcome,
                 run->fault.kind, run->fault.message);
}

static void expect_done(const char *function, int first, int second)
{
    const struct shared_run *run = call(function, first, second);
    if (run->outcome != OUTCOME_DONE)
        fail_msg("%s(%d, %d): outcome %u, fault %u: %s", function, first, second, run->outcome,
                 run->fault.kind, run->fault.message);
}

static void expect_edge(const char *function, int size)
{
    expect_done(function, size, size - 1);
    expect_fault(function, size, size, FAULT_HEAP_OVERFLOW, (uint32_t)size);
}

static void one_byte_past_any_block_is_found(void **state)
{
    (void)state;
    static const char *const functions[] = {"byte_at",         "copy_up_to",
                                            "byte_in_aligned", "byte_in_checked",
                                            "byte_in_shrunk",  "copy_beside_checked"};
    static const int sizes[] = {1, 2, 4, 7, 8, 15, 16, 17, 24, 48, 100, 4095, 4097, 60001};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        for (size_t j = 0; j < COUNT_OF(sizes); j++)
            expect_edge(functions[i], sizes[j]);
    expect_edge("byte_in_vector", 21);
    expect_edge("byte_at", (20 << 20) + 3);
}

static void a_word_may_end_outside_only_if_it_is_aligned(void **state)
{
    (void)state;
    expect_fault("word_at", 10, 7, FAULT_HEAP_OVERFLOW, 10);
    expect_fault("word_at", 9, 6, FAULT_HEAP_OVERFLOW, 9);
    expect_fault("word_at", 12, 12, FAULT_HEAP_OVERFLOW, 12);
    expect_done("word_at", 11, 8);
    expect_done("word_at", 3, 0);
}

static void a_byte_before_a_block_is_found(void **state)
{
    (void)state;
    expect_fault("byte_at", 13, -1, FAULT_HEAP_OVERFLOW, 13);
}

static void a_block_that_realloc_left_is_freed(void **state)
{
    (void)state;
    expect_fault("byte_in_moved", 10, 0, FAULT_USE_AFTER_FREE, 10);
    expect_fault("byte_in_moved", 5 << 20, 1 << 20, FAULT_USE_AFTER_FREE, 5 << 20);
}

static void right_reads_raise_no_alarm(void **state)
{
    (void)state;
    static const char *const functions[] = {"use_strings", "use_words", "use_tags",
                                            "use_usable_size"};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        for (int size = 1; size < 70; size += 1 + size / 18) {
            expect_done(functions[i], size, 0);
            expect_done(functions[i], size, 1);
        }
    }
}

static void large_programs_are_guarded_throughout(void **state)
{
    (void)state;
    expect_done("byte_among", 55000, -1);
    expect_fault("byte_among", 55000, 54999, FAULT_HEAP_OVERFLOW, 5);
    expect_fault("byte_among", 55000, 30000, FAULT_HEAP_OVERFLOW, 5);
    expect_fault("byte_after_growing", 20001, 20001, FAULT_HEAP_OVERFLOW, 20001);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_byte_past_any_block_is_found),
        cmocka_unit_test(a_word_may_end_outside_only_if_it_is_aligned),
        cmocka_unit_test(a_byte_before_a_block_is_found),
        cmocka_unit_test(a_block_that_realloc_left_is_freed),
        cmocka_unit_test(right_reads_raise_no_alarm),
    };
    const struct CMUnitTest slow_tests[] = {
        cmocka_unit_test(large_programs_are_guarded_throughout),
    };
    group_use_fixture("gaps", "-O1");
    return RUN_GROUP("native", tests, RIG_SHARED) + RUN_GROUP("large", slow_tests, RIG_SHARED) +
           RUN_GROUP("native", tests, RIG_NATIVE) + RUN_GROUP("qemu", tests, RIG_QEMU) +
           RUN_GROUP("aarch64", tests, RIG_ARM);
}
