#include "target-harness/batch.h"

#include "base/memory.h"
#include "target-harness/coverage/coverage.h"
#include "target-harness/run.h"

enum {
    MOST_TICKS = 3,
};

// The library can write to the batch, so these are kept apart.
static struct shared_batch *batch;
static uint32_t next, end;
static uint64_t first_tick;
static int64_t began;

void batch_begin(struct shared_batch *wanted)
{
    batch = wanted;
    next = batch ? batch->next : 0;
    end = batch ? MIN_OF(batch->count, batch_capacity(coverage.batch_map_size)) : 0;
    first_tick = run.ticks;
    began = batch ? run_nanoseconds(CLOCK_MONOTONIC) : 0;
    run.is_costly = batch && batch->is_costly;
    coverage.tracked = coverage.untracked = NULL;
}

const uint8_t *batch_take(size_t *size)
{
    if (next >= end)
        return NULL;
    coverage.tracked = batch_map(batch, coverage.batch_map_size, next, true);
    coverage.untracked = batch_map(batch, coverage.batch_map_size, next, false);
    struct batch_item item = batch->items[next];
    batch->next = ++next;

    uint32_t offset = MIN_OF(item.offset, sizeof batch->programs);
    *size = MIN_OF(item.size, sizeof batch->programs - offset);
    return batch->programs + offset;
}

void batch_end_program(enum outcome outcome)
{
    if (!batch)
        return;
    struct batch_item *item = &batch->items[next - 1];
    item->outcome = outcome;
    item->result = run.result;
    item->has_looped = run.has_looped;
    item->allocated = run.allocated;
    int64_t now = run_nanoseconds(CLOCK_MONOTONIC);
    item->nanoseconds = (uint64_t)(now - began);
    began = now;
    if (outcome == OUTCOME_FAULT || run.ticks - first_tick >= MOST_TICKS)
        end = next;
}
