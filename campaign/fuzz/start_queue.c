// The front of one queue is run against the clock, and that pace is taken to hold for all.
#include "campaign/fuzz/start_queue.h"

#include "base/clock.h"
#include "base/hash.h"
#include "campaign/afl/instance.h"
#include "campaign/kind.h"
#include "protocol/backlog.h"
#include "runner/runner.h"

enum {
    RUNS_EACH = 4, // One here, and three by afl-fuzz.
    SLOW_MS = 100,
    MOST_A_SECOND = 1000, // However quick the programs are, afl-fuzz has work of its own for each.
};

struct pace {
    size_t capacity;   // In programs.
    struct table slow; // By file name.
};

static struct file_list list_in_order(const char *instance, const struct aim *aim,
                                      struct arena *arena)
{
    struct file_list queue = {0};
    instance_queue(instance, arena, &queue);
    backlog_order(&queue, arena);
    aim_order(aim, &queue, arena);
    return queue;
}

static bool time_program(struct runner *runner, const char *path, struct pace *pace,
                         struct error *error)
{
    double start = clock_now();
    const struct shared_run *run =
        runner_run(runner, (struct run_request){.path = path, RUN_TRACED, SLOW_MS}, error);
    if (clock_now() - start >= SLOW_MS / 1000.0)
        table_put(&pace->slow, hash_text(file_name(path), 0), pace);
    else
        pace->capacity++;
    return run;
}

bool start_queue_time_programs(struct campaign *campaign, const struct file_list *queue,
                               double seconds, struct pace *pace, struct error *error)
{
    struct runner *runner = runner_start(campaign->harness, false, error);
    if (!runner)
        return false;
    runner_map(runner); // This starts a tracer, which is no part of the pace.
    double start = clock_now(), allowed = seconds / RUNS_EACH;
    bool done = true;
    for (size_t i = 0; done && i < queue->count && clock_now() < start + allowed; i++)
        done = time_program(runner, queue->paths[i], pace, error);
    double spare = allowed / (clock_now() - start + 1e-6);
    pace->capacity = (size_t)((double)pace->capacity * MAX_OF(spare, 1));
    runner_stop(runner);
    return done;
}

// Drivers were timed when they were built.
bool start_queue_time_inputs(struct campaign *campaign, const struct file_list *queue,
                             double seconds, struct pace *pace, struct error *error)
{
    (void)queue, (void)error;
    const struct suite *suite = campaign->suite;
    double total = 0;
    for (size_t i = 0; i < suite->driver_count; i++)
        total += suite->drivers[i].microseconds / 1e6;
    pace->capacity = (size_t)(seconds / RUNS_EACH * (double)suite->driver_count / (total + 1e-6));
    return true;
}

static bool cut_queue(const char *instance, const struct file_list *queue, const struct pace *pace,
                      size_t *waiting, struct error *error)
{
    struct arena arena = {0};
    struct file_list rest = {0};
    size_t kept = 0;
    for (size_t i = 0; i < queue->count; i++) {
        if (kept < pace->capacity &&
            !table_get(&pace->slow, hash_text(file_name(queue->paths[i]), 0)))
            kept++;
        else
            ARENA_PUSH(&arena, rest.paths, rest.count, queue->paths[i]);
    }
    // afl-fuzz needs one, however slow.
    if (kept == 0 && rest.count > 0)
        rest = (struct file_list){rest.paths + 1, rest.count - 1};
    *waiting = rest.count;
    bool done = backlog_add(instance, &rest, error);
    // Later versions of afl-fuzz keep the names that they resume with.
    instance_renumber(instance);
    arena_free(&arena);
    return done;
}

bool start_queue_cut(struct campaign *campaign, const struct words *instances,
                     const struct aim *aim, double seconds, size_t *waiting, struct error *error)
{
    struct arena arena = {0};
    struct pace pace = {0};
    struct file_list queue = list_in_order(instances->items[0], aim, &arena);
    bool done = campaign->kind->time_queue(campaign, &queue, seconds, &pace, error);
    pace.capacity = MIN_OF(pace.capacity, (size_t)(seconds * MOST_A_SECOND));
    done = done && cut_queue(instances->items[0], &queue, &pace, waiting, error);
    for (size_t i = 1, ignored = 0; done && i < instances->count; i++) {
        arena_clear(&arena);
        queue = list_in_order(instances->items[i], aim, &arena);
        done = cut_queue(instances->items[i], &queue, &pace, &ignored, error);
    }
    table_free(&pace.slow);
    arena_free(&arena);
    return done;
}
