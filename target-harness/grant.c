#include "target-harness/grant.h"

#include "base/memory.h"
#include "target-harness/arch.h"

#include <sys/syscall.h>
#include <time.h>

static const struct needs *needs;
static bool measures, withholds;
static struct cost granted;
static struct {
    uint64_t microseconds, allocated;
} before_call;

static uint64_t processor_microseconds(void)
{
    struct timespec now = {0};
    arch_syscall(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, (long)&now, 0, 0, 0, 0);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

void grant_reset(const struct shared *shared)
{
    needs = &shared->needs;
    measures = shared->measure;
    withholds = shared->withhold;
    granted = (struct cost){.mib = measures ? NEED_MOST_MIB : 0};
    run.record->cost_count = 0;
}

void grant_add_time(uint32_t milliseconds)
{
    if (run.timeout_ms)
        run.timeout_ms += milliseconds;
}

static void add_need(struct cost cost)
{
    uint32_t ms =
        MIN_OF(MIN_OF(cost.ms, NEEDS_MOST_MS) * NEED_LENIENCY, NEEDS_MOST_MS - granted.ms);
    grant_add_time(ms);
    granted.ms += ms;
    granted.mib += MIN_OF(cost.mib, NEEDS_MOST_MIB - granted.mib);
}

void grant_begin_call(void)
{
    // A loop's rounds are work that the program asks for.
    if (run.loop != NO_STATEMENT)
        return;
    struct cost cost = needs_find(needs, run.function->cf_hash).cost;
    if (withholds && cost.ms)
        run_end(OUTCOME_NO_VALUE);
    add_need(cost);
    if (measures) {
        before_call.microseconds = processor_microseconds();
        before_call.allocated = run.allocated;
    }
}

void grant_end_call(void)
{
    uint32_t count = run.record->cost_count;
    if (!measures || run.loop != NO_STATEMENT || count >= LIMIT_STATEMENTS)
        return;
    uint64_t ms = (processor_microseconds() - before_call.microseconds) / 1000 / run.slowdown;
    uint64_t mib = (run.allocated - before_call.allocated) >> 20;
    run.record->costs[count] =
        (struct cost){(uint32_t)MIN_OF(ms, NEED_MOST_MS), (uint32_t)MIN_OF(mib, NEED_MOST_MIB)};
    run.record->cost_count = count + 1;
}

uint64_t grant_memory(void)
{
    return MEMORY_LIMIT + ((uint64_t)granted.mib << 20);
}
