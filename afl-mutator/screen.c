#include "afl-mutator/screen.h"

#include "base/clock.h"

#include <string.h>

struct screen *screen_open(struct learner *learner)
{
    struct screen *screen = memory_alloc(sizeof *screen);
    struct runner_map map = runner_map(learner->runner);
    screen->learner = learner;
    screen->map_size = map.batch_size;
    screen->slowdown = map.slowdown;
    return screen;
}

void lot_add(struct lot *lot, const struct buffer *program, uint32_t context)
{
    lot->contexts[lot->count] = context;
    lot->bytes.size = lot->starts[lot->count];
    buffer_append(&lot->bytes, program->data, program->size);
    lot->starts[++lot->count] = (uint32_t)lot->bytes.size;
}

// Gives how many of the batch's first `count` programs have run. If the harness is gone, the first
// counts as refused.
static uint32_t run_batch(struct screen *screen, struct shared_batch *batch, uint32_t count,
                          struct batch_limits limits, struct shared_fault *fault)
{
    struct learner *learner = screen->learner;
    batch->count = count;
    batch->next = 0;
    const struct shared_run *run =
        learner->failed ? NULL : runner_run_batch(learner->runner, &limits, &learner->failure);
    learner->failed = !run;
    screen->slow_ms = limits.slow_ms;
    uint32_t next = batch->next, done = MIN_OF(MAX_OF(next, 1), count);
    // A worker that was lost has recorded nothing.
    batch->items[done - 1].outcome = run ? run->outcome : OUTCOME_REFUSED;
    if (run && run->outcome == OUTCOME_FAULT)
        *fault = run->fault;
    return done;
}

static struct sight look_at(struct screen *screen, struct shared_batch *batch, uint32_t i,
                            uint32_t context, bool is_last)
{
    struct batch_item item = batch->items[i];
    uint32_t size = screen->map_size;
    double seconds = (double)item.nanoseconds / 1e9;
    struct sight sight = {
        item.outcome < OUTCOME_FAULT + is_last ? item.outcome : OUTCOME_REFUSED,
        item.result < RESULT_CLASSES ? item.result : RESULT_NONE,
        item.has_looped,
        item.allocated,
        seconds,
        frontier_read(&screen->frontier, batch_map(batch, size, i, true), size, context,
                      frontier_cost(seconds)),
        frontier_read_others(&screen->frontier, batch_map(batch, size, i, false), size),
    };
    // Otherwise every number of rounds would be new.
    sight.tracked.new_counts *= !sight.has_looped;
    return sight;
}

uint32_t screen_run(struct screen *screen, const struct lot *lot, uint32_t first,
                    uint32_t timeout_ms, uint64_t slow_limit_ms, struct sight *sights)
{
    struct shared_batch *batch = runner_batch(screen->learner->runner);
    const uint32_t *starts = lot->starts + first;
    uint32_t count = 0, most = MIN_OF(lot->count - first, batch_capacity(screen->map_size));
    for (; count < most && starts[count + 1] - starts[0] <= sizeof batch->programs; count++)
        batch->items[count] = (struct batch_item){.offset = starts[count] - starts[0],
                                                  .size = starts[count + 1] - starts[count]};
    memcpy(batch->programs, lot->bytes.data + starts[0], starts[count] - starts[0]);
    batch->is_costly = lot->is_costly;
    uint32_t done = run_batch(screen, batch, count,
                              (struct batch_limits){timeout_ms, slow_limit_ms, screen->slow_ms},
                              &screen->fault);
    for (uint32_t i = 0; i < done; i++)
        sights[first + i] = look_at(screen, batch, i, lot->contexts[first + i], i + 1 == done);
    return first + done;
}

struct sight screen_alone(struct screen *screen, const struct buffer *program, uint32_t context,
                          uint32_t timeout_ms)
{
    struct shared_batch *batch = runner_batch(screen->learner->runner);
    batch->items[0] = (struct batch_item){.size = (uint32_t)program->size};
    memcpy(batch->programs, program->data, program->size);
    batch->is_costly = false;
    double start = clock_now();
    run_batch(screen, batch, 1, (struct batch_limits){timeout_ms, 0, screen->slow_ms},
              &screen->lone_fault);
    screen->seconds = clock_now() - start;
    memcpy(screen->tracked_map, batch_map(batch, screen->map_size, 0, true), screen->map_size);
    memcpy(screen->others_map, batch_map(batch, screen->map_size, 0, false), screen->map_size);
    return look_at(screen, batch, 0, context, true);
}
