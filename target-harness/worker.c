// A program can end anywhere: deep in the library, or in a signal handler. So nothing returns. The
// end is recorded on the spot, and the loop starts again at the top of the stack, with a reset.
#include "target-harness/worker.h"

#include "base/hash.h"
#include "base/memory.h"
#include "sandbox/denied.h"
#include "sandbox/handlers.h"
#include "sandbox/scratch.h"
#include "sandbox/startup.h"
#include "target-harness/arch.h"
#include "target-harness/batch.h"
#include "target-harness/coverage/backend.h"
#include "target-harness/coverage/coverage.h"
#include "target-harness/coverage/operands.h"
#include "target-harness/coverage/profile.h"
#include "target-harness/emulator.h"
#include "target-harness/fault.h"
#include "target-harness/interpreter/grant.h"
#include "target-harness/interpreter/interpret.h"
#include "target-harness/interpreter/objects.h"
#include "target-harness/interpreter/symbols.h"
#include "target-harness/snapshot.h"
#include "target-harness/system/dispatch.h"
#include "target-harness/system/hooks.h"
#include "target-harness/system/resources.h"
#include "target-harness/system/signals.h"
#include "target-harness/system/silence.h"
#include "target-harness/system/syscalls.h"
#include "target-harness/system/threads.h"
#include "target-harness/system/world.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#define STACK_CANARY UINT64_C(0x5a17c0de5a17c0de)

enum {
    PAINTED = 32 << 10, // Of the stack, so that no program sees an earlier one's bytes.
};

static struct worker_setup setup;
static struct shared *shared;
static pid_t own_id;
static struct wire wire;
static bool is_dirty;
static uint32_t request, denials_at_start;
static struct {
    const uint8_t *data;
    size_t size;
    bool is_fatal; // Its fault must kill.
} input;

static void send(enum runner_word word, uint32_t value)
{
    struct runner_message message = {word, value};
    if (write(RUNNER_SOCKET, &message, sizeof message) != sizeof message)
        run_exit(0);
}

static void read_input_file(void)
{
    // One byte more than the limit, so that a longer file is refused.
    static uint8_t bytes[LIMIT_FILE_SIZE + 1];
    const char *name = setup.input ? setup.input : "standard input";
    int fd = setup.input ? open(setup.input, O_RDONLY) : STDIN_FILENO;
    ssize_t got = fd;
    while (got >= 0 && (got = read(fd, bytes + input.size, sizeof bytes - input.size)) > 0)
        input.size += (size_t)got;
    if (got < 0)
        run_fail("cannot read %s: %m", name);
    if (setup.input)
        close(fd);
    input.data = bytes;
}

static void take_request(void)
{
    struct runner_message message;
    if (read(RUNNER_SOCKET, &message, sizeof message) != sizeof message ||
        (message.word != RUNNER_RUN && message.word != RUNNER_BATCH))
        run_exit(0);
    request = message.value;
    shared->starter = (uint32_t)own_id;
    __atomic_store_n(&shared->started, request, __ATOMIC_RELEASE);
    batch_begin(message.word == RUNNER_BATCH ? &shared->batch : NULL);
    input.data = batch_take(&input.size);
    if (input.data)
        return;
    input.data = shared->input.data;
    input.size = MIN_OF(shared->input.size, sizeof shared->input.data);
    coverage_clear();
}

static void take_from_runner(void)
{
    input.data = batch_take(&input.size);
    if (!input.data) {
        send(request ? RUNNER_DONE : RUNNER_READY, request ? request : (uint32_t)own_id);
        take_request();
    }
    shared->finished = request - 1;
}

static void take_input(void)
{
    if (setup.driver == DRIVER_RUNNER)
        take_from_runner();
    else if (backend_has_inputs() && !(input.data = backend_next_input(&input.size)))
        run_exit(0);
    input.is_fatal = setup.driver == DRIVER_NONE ||
                     (setup.driver == DRIVER_MUTATOR && shared->fatal_input != 0 &&
                      shared->fatal_input == hash_bytes(input.data, input.size, 0));
}

static const char *decode(void)
{
    switch (wire_decode(&wire, input.data, input.size)) {
    case WIRE_OK:
        return symbols_bind(&wire, &run.statement);
    case WIRE_NOT_BINARY:
        return "it is not a binary program; `callfuzz pack` makes one from text";
    case WIRE_NEWER:
        return "it was written by a newer callfuzz";
    default:
        return "it is damaged";
    }
}

static void begin_scrutiny(void)
{
    struct shared_run *record = &shared->run;
    run.scrutiny = setup.driver == DRIVER_RUNNER ? shared->scrutiny : (struct scrutiny){0};
    run.is_scrutinised = run.scrutiny.leaks || run.scrutiny.stack_fill;
    run.allocations = record->allocations = record->chance_count = record->content_size = 0;
    record->traced.frame_count = 0;
    run.hides_pointers = false;
    run.failure = FAILURE_NONE;
    run.output = 0;
}

static _Noreturn void run_program(void)
{
    take_input();
    run.serial++;
    run.timeout_ms = input.is_fatal ? 0 : shared->timeout_ms;
    grant_reset(shared);
    run.observe = shared->observe;
    run.seeks_holders = shared->holders;
    run.comparisons = shared->compare ? &shared->comparisons : NULL;
    run.exact = setup.driver == DRIVER_RUNNER ? shared->exact : (struct exact_plan){0};
    shared->run.exact = (struct exact_report){0};
    begin_scrutiny();
    run.outputs = shared->gather ? &shared->outputs : NULL;
    run.statement = run.loop = NO_STATEMENT;
    run.has_looped = run.has_entered = run.has_left_body = false;
    run.allocated = 0;
    run.result = RESULT_NONE;
    denied_count = denials_at_start;
    run.memory = 0;
    run.function = NULL;
    run.fault.kind = FAULT_NONE;
    run.throwers = 0;
    shared->run.event_count = 0;
    coverage_mark(MARK_INPUT);
    const char *refusal = decode();
    if (refusal) {
        fault_note(FAULT_NONE, NULL, refusal);
        run_end(OUTCOME_REFUSED);
    }
    coverage_mark(MARK_PROGRAM);
    is_dirty = true;
    world_reset();
    syscalls_reset();
    // This spares only the frames of this function and of arch_fill.
    arch_fill((char *)__builtin_frame_address(0) - 256 - PAINTED, FRESH_BYTE, PAINTED);
    run.phase = PHASE_PROGRAM;
    interpret(&wire);
}

static _Noreturn void retire(void)
{
    shared->retired += !run.cannot_reset;
    run_exit(0);
}

static _Noreturn void reset_and_go_on(void)
{
    if (is_dirty) {
        is_dirty = false;
        resources_release();
        handlers_restore();
        objects_release();
        heap_rewind();
        snapshot_restore();
    }
    if (run.retire)
        retire();
    run_program();
}

// Adds to the message where in one of the library's own blocks the fault was.
static void describe_block(struct shared_fault *fault, bool is_freed)
{
    const char *deed = fault->signal != SIGSEGV ? "free" : fault->is_write ? "write" : "read";
    fault_add_message("%s at offset %" PRId64 " of a %sblock of %u bytes",
                      *fault->message ? "," : deed, fault->object_offset, is_freed ? "freed " : "",
                      fault->object_size);
}

// Says which object or block a fault touched, and whether it may have damaged us.
static void complete_fault(struct shared_fault *fault)
{
    bool is_of_heap = fault_kind_has(fault->kind, FAULT_IS_OF_HEAP);
    bool is_access = fault_kind_has(fault->kind, FAULT_IS_STRAY_ACCESS);
    const void *address = (const void *)fault->address;
    const struct block *block = is_of_heap ? heap_find_near(address) : NULL;
    struct target target = objects_locate(block ? block->start : address);
    if (block || ((is_access || is_of_heap) && target.is_object)) {
        fault->object_size = target.size;
        fault->freer = block && block->freed ? block->freer : 0;
        fault->object_offset = (int64_t)(fault->address - (uintptr_t)target.start);
        // A sanitizer gives the start of an access, which may lie within the block.
        if (fault_kind_has(fault->kind, FAULT_HAS_BOUNDS) && fault->object_offset >= 0)
            fault->object_offset = MAX_OF(fault->object_offset, (int64_t)target.size);
        if (target.is_object)
            fault->object = target.statement;
        else
            describe_block(fault, target.origin == ORIGIN_FREED);
        if (target.is_object && is_access && fault->object_offset >= target.size)
            fault->kind = FAULT_OVERRUN;
    }
    // A wild write may not have been the first. The stack may have run out within a sanitizer.
    run.retire |= (fault->kind == FAULT_HEAP_OVERFLOW && !(block && block->layout)) ||
                  (fault->kind == FAULT_SEGV && fault->is_write) ||
                  (fault->kind == FAULT_STACK && heap_slowdown > 1);
}

static void blame_loop(void)
{
    run.statement = run.fault.statement = run.loop;
    run.fault.round = run.round;
    run.fault.part = run.part;
}

static void hold_fault(void)
{
    coverage_clear();
    if (backend_logs_comparisons())
        return;
    uint64_t count = shared->held_count;
    shared->held[count % SHARED_FAULTS].fault = run.fault;
    shared->held[count % SHARED_FAULTS].input.size = (uint32_t)input.size;
    memcpy(shared->held[count % SHARED_FAULTS].input.data, input.data, input.size);
    shared->held_count = count + 1;
}

static void publish(enum outcome outcome)
{
    struct shared_run *record = run.record;
    record->outcome = outcome;
    record->statement = run.statement;
    record->allocated = run.allocated;
    run.fault.failure = run.failure;
    run.fault.throwers |= run.throwers;
    record->denials = run.fault.denials = denied_count;
    if (outcome_info[outcome].has_record)
        record->fault = run.fault;
    shared->outcomes[outcome]++;
    batch_end_program(outcome);
    shared->finished = request;
}

// A program that seems to end well may have damaged the heap, and then ends again as a fault.
static void check_for_damage(void)
{
    static uint64_t checked;
    run.phase = PHASE_PROGRAM;
    if (checked != run.serial && !run.retire) {
        checked = run.serial;
        heap_check();
    }
}

static _Noreturn void conclude(enum outcome outcome)
{
    threads_stop(outcome);
    bool left_library = run_in_library();
    dispatch_off();
    if (left_library && run.handled) {
        outcome = OUTCOME_FAULT;
        run.fault = *run.handled;
    }
    run.handled = NULL;
    if (!outcome_info[outcome].has_record)
        check_for_damage();
    run.phase = PHASE_IDLE;
    run.is_tracking = false;
    backend_end_call();
    operands_unwatch();
    run.retire |= !__libc_single_threaded || *(const uint64_t *)run.stack != STACK_CANARY;
    // Without the sandbox, the library can fork.
    if (!setup.sandboxed && !dispatch_saw_all() && getpid() != own_id)
        run_exit(0);
    // Otherwise every number of rounds would be new coverage, for every function.
    if (run.has_looped && !coverage.tracked)
        coverage_flatten();
    if (run.loop != NO_STATEMENT)
        blame_loop();
    if (outcome == OUTCOME_FAULT)
        complete_fault(&run.fault);
    profile_end_program(outcome);
    publish(outcome);
    if (outcome == OUTCOME_FAULT && input.is_fatal) {
        fault_print();
        signals_die((int)run.fault.signal);
    }
    if (outcome == OUTCOME_FAULT && setup.driver == DRIVER_MUTATOR)
        hold_fault();
    if (outcome == OUTCOME_REFUSED && setup.driver == DRIVER_NONE && !backend_has_fuzzer())
        run_fail("cannot run this input: %s", run.fault.message);
    if (run.retire || run.cannot_reset || !(setup.driver == DRIVER_RUNNER || backend_has_inputs()))
        retire();
    if (left_library || run.has_entered)
        hooks_drop_frames();
    arch_restart(run.stack, reset_and_go_on);
}

void worker_confine(const struct worker_setup *wanted, enum sandbox_stage stage)
{
    char why[512];
    startup_sandbox.stage = stage;
    if (wanted->sandboxed && !(emulator.is_present ? emulator_confine : sandbox_enter)(
                                 &startup_sandbox, why, sizeof why))
        run_fail("cannot confine the library: %s. To run it unconfined, on a machine that you can "
                 "lose, pass --no-sandbox or set " NO_SANDBOX_VARIABLE "=1",
                 why);
}

static void empty_input(void)
{
    int null = open("/dev/null", O_RDONLY);
    if (null < 0 || dup2(null, STDIN_FILENO) < 0)
        run_fail("cannot open /dev/null: %m");
    if (null != STDIN_FILENO)
        close(null);
}

void worker_run(const struct worker_setup *wanted)
{
    setup = *wanted;
    shared = setup.shared;
    own_id = getpid();
    denials_at_start = denied_count;
    bool under_runner = setup.driver == DRIVER_RUNNER;
    if (!under_runner && !backend_has_inputs())
        read_input_file();
    if (!under_runner)
        empty_input();
    scratch_clear();
    signals_start();
    worker_confine(&setup, SANDBOX_WORKER);
    if (under_runner)
        dup2(RUNNER_ERRORS, STDERR_FILENO);
    silence_set_up_streams();
    if (!run.has_real_time)
        dispatch_start();
    resources_start(under_runner ? RUNNER_SOCKET : -1);

    // Programs run below this. An overflow that gets past it may have reached the environment.
    _Alignas(16) volatile uint64_t canary = STACK_CANARY;
    run.stack = (char *)&canary;
    run.thread = pthread_self();
    run.conclude = conclude;
    run.record = &shared->run;
    run.silent = silence_covers(STDERR_FILENO);
    run.driven = setup.driver != DRIVER_NONE;
    run.thorough = !backend_has_inputs();
    if (!run.cannot_reset)
        snapshot_take();
    arch_restart(run.stack, run_program);
}
