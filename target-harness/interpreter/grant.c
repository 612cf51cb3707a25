#include "target-harness/interpreter/grant.h"

#include "base/memory.h"

#include <time.h>

static struct shared *shared;
static struct cost granted;
static bool withholds; // The program comes too late for slow calls.
static struct {
    struct need need;
    uint32_t granted_ms;
    uint64_t processor_ns, wall_ns, allocated; // As it began.
} call;

void grant_reset(struct shared *memory)
{
    shared = memory;
    withholds = shared->slow_limit_ms && shared->slow_ms >= shared->slow_limit_ms;
    granted = (struct cost){.mib = shared->measure ? NEED_MOST_MIB : 0};
    run.record->cost_count = 0;
}

bool grant_knows_needs(void)
{
    return shared->needs.count > 0 && !shared->measure;
}

bool grant_is_slow(const struct callfuzz_function *function)
{
    return needs_find(&shared->needs, function->cf_hash).cost.ms > 0;
}

void grant_add_time(uint32_t milliseconds)
{
    if (run.timeout_ms)
        run.timeout_ms += milliseconds;
}

void grant_add_memory(void)
{
    call.need = needs_find(&shared->needs, run.function->cf_hash);
    if (run.loop == NO_STATEMENT)
        granted.mib += MIN_OF(call.need.cost.mib, NEEDS_MOST_MIB - granted.mib);
}

// A loop's rounds get nothing, since they are work that the program asks for.
void grant_begin_call(void)
{
    bool loops = run.loop != NO_STATEMENT;
    uint32_t ms = MIN_OF(call.need.cost.ms, NEEDS_MOST_MS);
    if (ms >= NEED_SLOW_MS && call.need.basis == NEED_PLAIN &&
        (withholds || (loops && shared->slow_limit_ms)))
        run_end(OUTCOME_NO_VALUE);
    call.granted_ms = loops ? 0 : MIN_OF(ms * NEED_LENIENCY, NEEDS_MOST_MS - granted.ms);
    granted.ms += call.granted_ms;
    grant_add_time(call.granted_ms);
    if (ms) {
        shared->slow_ms += call.granted_ms; // In case it does not return.
        call.wall_ns = run_nanoseconds(CLOCK_MONOTONIC);
    }
    if (shared->measure) {
        call.processor_ns = run_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
        call.allocated = run.allocated;
    }
}

static void report_cost(void)
{
    uint32_t count = run.record->cost_count;
    if (run.loop != NO_STATEMENT || count >= LIMIT_STATEMENTS)
        return;
    uint64_t ms =
        (run_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - call.processor_ns) / 1000000 / run.slowdown;
    uint64_t mib = (run.allocated - call.allocated) >> 20;
    run.record->costs[count] =
        (struct cost){(uint32_t)MIN_OF(ms, NEED_MOST_MS), (uint32_t)MIN_OF(mib, NEED_MOST_MIB)};
    run.record->cost_count = count + 1;
}

bool grant_end_call(void)
{
    if (shared->measure)
        report_cost();
    if (!call.need.cost.ms)
        return false;
    uint64_t ms = (run_nanoseconds(CLOCK_MONOTONIC) - call.wall_ns) / 1000000;
    shared->slow_ms += ms - call.granted_ms;
    return ms >= NEED_LEAST_MS;
}

bool grant_expects_filling(void)
{
    return run.phase == PHASE_CALL && call.need.cost.mib && call.need.cost.ms;
}

uint64_t grant_memory(void)
{
    return MEMORY_LIMIT + ((uint64_t)granted.mib << 20);
}
