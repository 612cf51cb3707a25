// Every way in which a call can end, and the law that makes resetting in place safe: whatever ran
// before it, a program behaves as it does in a fresh process. All for each kind of harness.
#include "base/hash.h"
#include "tests/fixtures/harness/rough.h"
#include "tests/unit/support/group.h"
#include "tests/unit/support/test.h"

#include <signal.h>
#include <string.h>

static bool has_library_frame(const struct shared_fault *fault)
{
    const char *module = rig.kind == RIG_STATIC ? "harness" : "librough.so";
    for (uint32_t i = 0; i < fault->frame_count; i++)
        if (fault->frames[i].in_library)
            return strcmp(fault->frames[i].module, module) == 0;
    return false;
}

static void faults_have_their_kinds(void **state)
{
    (void)state;
    static const struct {
        const char *deed;
        enum fault_kind kind;
        uint32_t signal;
        const char *message;
        bool seen_late; // Without a sanitizer, only once the call has returned.
    } faults[] = {
        {"READ_NULL", FAULT_NULL, SIGSEGV, "", false},
        {"CALL_NULL", FAULT_NULL, SIGSEGV, "", false},
        {"WRITE_WILD", FAULT_SEGV, SIGSEGV, "", false},
        {"RECURSE", FAULT_STACK, SIGSEGV, "", false},
#ifdef __x86_64__
        {"DIVIDE", FAULT_DIVIDE, SIGFPE, "", false},
#endif
        {"TRAP", FAULT_TRAP, 0, "", false},
        {"ABORT", FAULT_ABORT, SIGABRT, "", false},
        {"RAISE_ABORT", FAULT_ABORT, SIGABRT, "", false},
        {"FAIL_ASSERT", FAULT_ABORT, SIGABRT, "zero == 1", false},
        {"FAIL_FORTIFY", FAULT_ABORT, SIGABRT, "buffer overflow", false},
        {"FREE_STATIC", FAULT_BAD_FREE, SIGABRT, "", false},
        {"FREE_TWICE", FAULT_DOUBLE_FREE, SIGABRT, "", false},
        {"FOLLOW_FREED", FAULT_USE_AFTER_FREE, 0, "", false},
        {"WRITE_FREED", FAULT_USE_AFTER_FREE, SIGABRT, "", true},
        {"OVERFLOW_HEAP", FAULT_HEAP_OVERFLOW, SIGABRT, "", true},
        {"ASK_GIGABYTES", FAULT_MEMORY, SIGABRT, "", false},
        {"MAP_GIGABYTES", FAULT_MEMORY, SIGABRT, "", false},
        {"HOARD", FAULT_MEMORY, SIGABRT, "", false},
        {"FAULT_IN_THREAD", FAULT_NULL, SIGSEGV, "", false},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (rig.kind == RIG_ARM && faults[i].kind == FAULT_DIVIDE)
            continue; // The result is 0 there.
        const struct shared_run *run = rig_run(&rig, rig_deed(&rig, faults[i].deed));
        const struct shared_fault *fault = &run->fault;
        bool needs_frames = !faults[i].seen_late || rig.kind == RIG_ASAN;
        if (run->outcome != OUTCOME_FAULT || fault->kind != faults[i].kind ||
            fault->statement != 1 || (faults[i].signal && fault->signal != faults[i].signal) ||
            !strstr(fault->message, faults[i].message) ||
            (needs_frames && !has_library_frame(fault)))
            fail_msg("%s: outcome %u, kind %u, signal %u, %u frames, \"%s\"", faults[i].deed,
                     run->outcome, fault->kind, fault->signal, fault->frame_count, fault->message);
    }
}

static void a_fault_has_its_address_and_frames(void **state)
{
    (void)state;
    struct shared_fault fault = rig_run(&rig, rig_deed(&rig, "READ_NULL"))->fault;
    assert_int_equal(fault.address, offsetof(struct node, value));
    assert_int_equal(fault.frame_count, 2); // crash and act.
    struct shared_fault call = rig_run(&rig, rig_deed(&rig, "CALL_NULL"))->fault;
    assert_int_equal(call.pc, 0);
    assert_int_equal(call.frame_count, 2);
    assert_int_equal(call.frames[1].offset, fault.frames[1].offset);
    assert_int_equal(rig_run(&rig, rig_deed(&rig, "ASK_GIGABYTES"))->fault.address, 4ULL << 30);

    fault = rig_run(&rig, rig_deed(&rig, "SMASH_STACK"))->fault;
    assert_int_equal(fault.kind, rig.kind == RIG_ASAN ? FAULT_SANITIZER : FAULT_ABORT);
    assert_non_null(strstr(fault.message, "stack"));
    fault = rig_run(&rig, rig_deed(&rig, "KILL_UNSEEN"))->fault;
    assert_int_equal(fault.kind, FAULT_LOST);
    assert_int_equal(fault.signal, SIGKILL);
    assert_int_equal(fault.statement, 1);
}

static void endless_calls_time_out(void **state)
{
    (void)state;
    static const char *const deeds[] = {"SPIN", "FLOOD"};
    for (size_t i = 0; i < COUNT_OF(deeds); i++) {
        rig_pack(&rig, rig_deed(&rig, deeds[i]));
        const struct shared_fault *fault = &rig_run_binary(&rig, 0, 20)->fault;
        assert_int_equal(fault->kind, FAULT_TIMEOUT);
        assert_true(has_library_frame(fault));
    }
}

static void leaving_and_waiting_end_quietly(void **state)
{
    (void)state;
    static const struct {
        const char *deed;
        enum outcome outcome;
    } ends[] = {
        {"EXIT", OUTCOME_EXIT},
        {"EXIT_AT_ONCE", OUTCOME_EXIT},
        {"EXIT_IN_LIBC", OUTCOME_EXIT},
        {"RAISE_TERM", OUTCOME_EXIT},
        {"JUMP_STALE", OUTCOME_ESCAPE},
        {"DEADLOCK", OUTCOME_BLOCKED},
        {"READ_EMPTY_PIPE", OUTCOME_BLOCKED},
        {"POLL_FOR_EVER", OUTCOME_BLOCKED},
    };
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const struct shared_run *run = rig_run(&rig, rig_deed(&rig, ends[i].deed));
        if (run->outcome != ends[i].outcome || run->statement != 1)
            fail_msg("%s: outcome %u, kind %u", ends[i].deed, run->outcome, run->fault.kind);
    }
}

static void awkward_calls_return(void **state)
{
    (void)state;
    static const struct {
        const char *deed;
        int64_t result;
    } returns[] = {
        {"CHURN", 0},       {"GROW", 200},    {"SLEEP", 100},     {"READ_INPUT", EOF},
        {"JUMP_WITHIN", 9}, {"CLOSE_ALL", 3}, {"SET_HANDLER", 0}, {"START_THREAD", 1},
        {"FILL_DISK", 64},  {"COUNT", 100},   {"COUNT", 100},
    };
    for (size_t i = 0; i < COUNT_OF(returns); i++) {
        int64_t result = rig_result(&rig, rig_deed(&rig, returns[i].deed));
        if (result != returns[i].result)
            fail_msg("%s gave %lld", returns[i].deed, (long long)result);
    }
}

static void a_write_that_went_unnoticed_misleads_no_later_program(void **state)
{
    (void)state;
    rig_run(&rig, "call write_far ()");
    assert_int_equal(rig_result(&rig, "<0> load size_t = 200000; call sum_zeroed (<0>)"), 0);
}

// A few deeds, of which the last may end the program in any way that is quick.
static void pack_random_program(uint64_t seed)
{
    static const enum deed endings[] = {
        READ_NULL,  CALL_NULL,    WRITE_WILD,    ABORT, FAIL_ASSERT,  FAIL_FORTIFY, SMASH_STACK,
        FREE_TWICE, FOLLOW_FREED, OVERFLOW_HEAP, EXIT,  EXIT_IN_LIBC, JUMP_STALE,   DEADLOCK,
    };
    struct buffer text = {0};
    unsigned count = 1 + hash_number(0, seed) % 5;
    for (unsigned i = 0; i < count; i++) {
        uint64_t random = hash_number(i + 1, seed);
        enum deed last = random % 8 == 0 ? LOAD_CODE : PRINT;
        unsigned deed = COUNT + (random >> 8) % (last - COUNT + 1);
        if (i + 1 == count && random % 3 == 0)
            deed = endings[(random >> 8) % COUNT_OF(endings)];
        buffer_format(&text, "<%u> load enum deed = %u; call act ? (<%u>)\n", i,
                      deed == CHURN ? GROW : deed, i);
    }
    rig_pack(&rig, buffer_text(&text));
    buffer_free(&text);
}

// All that can be seen of a run, as text.
static const char *behaviour(unsigned flags)
{
    const struct shared_run *run = rig_run_binary(&rig, RUN_OBSERVE | flags, RIG_TIMEOUT_MS);
    struct runner_map map = runner_map(rig.runner);
    const char *text = arena_format(
        &rig.arena, "outcome %u at %u, fault %u, map %llx:", run->outcome, run->statement,
        run->fault.kind, (unsigned long long)hash_bytes(map.counts, map.size, 0));
    for (uint32_t i = 0; i < run->event_count; i++)
        text = arena_format(&rig.arena, "%s %u=%lld", text, run->events[i].kind,
                            (long long)run->events[i].value);
    return text;
}

static void a_reset_process_behaves_as_a_fresh_one(void **state)
{
    (void)state;
    enum {
        PROGRAMS = 80
    };
    const char *fresh[PROGRAMS];
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        pack_random_program(seed);
        fresh[seed] = behaviour(RUN_FRESH);
    }
    unsigned rounds = rig.kind == RIG_FORKING ? PROGRAMS : 6 * PROGRAMS;
    for (uint64_t round = 0; round < rounds; round++) {
        uint64_t seed = hash_number(round, 1) % PROGRAMS;
        pack_random_program(seed);
        assert_string_equal(behaviour(0), fresh[seed]);
    }
}

// The law above would also hold if every program got a new process.
static void only_lasting_changes_cost_a_process(void **state)
{
    (void)state;
    for (enum deed deed = EXIT; deed <= LOAD_CODE; deed++) {
        if (deed == READ_EMPTY_PIPE || deed == CHURN)
            continue;
        int64_t before = rig_result(&rig, rig_deed(&rig, "TELL_THREAD"));
        rig_run(&rig, rig_deed(&rig, arena_format(&rig.arena, "%u", deed)));
        bool is_new = rig_result(&rig, rig_deed(&rig, "TELL_THREAD")) != before;
        // Under ASan a thread runs freely, so it cannot be ended.
        bool lasts = deed > PRINT || (deed == START_THREAD && rig.kind == RIG_ASAN);
        if (is_new != (lasts || rig.kind == RIG_FORKING))
            fail_msg("deed %u %s the process", deed, is_new ? "ended" : "kept");
    }
}

int main(void)
{
    static const char *const names[] = {
        [RIG_SHARED] = "shared", [RIG_FORKING] = "forking", [RIG_STATIC] = "static",
        [RIG_ASAN] = "asan",     [RIG_NATIVE] = "native",   [RIG_QEMU] = "qemu",
        [RIG_ARM] = "aarch64"};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_have_their_kinds),
        cmocka_unit_test(a_fault_has_its_address_and_frames),
        cmocka_unit_test(endless_calls_time_out),
        cmocka_unit_test(leaving_and_waiting_end_quietly),
        cmocka_unit_test(awkward_calls_return),
        cmocka_unit_test(a_write_that_went_unnoticed_misleads_no_later_program),
        cmocka_unit_test(a_reset_process_behaves_as_a_fresh_one),
        cmocka_unit_test(only_lasting_changes_cost_a_process),
    };
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        failures += RUN_GROUP(names[i], tests, (enum rig_kind)i);
    return failures;
}
