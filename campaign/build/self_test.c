#include "campaign/build/self_test.h"

#include "base/clock.h"
#include "base/rng.h"
#include "learn/edges.h"
#include "runner/fault.h"
#include "runner/runner.h"

#define CHECK_SECONDS 3.0

enum {
    TIMEOUT_MS = 200,  // Besides what its functions are known to need.
    COMPARED_MS = 100, // Every seed is compared, and many may hang.
};

struct sampler {
    struct runner *runner;
    const struct file_list *programs;
    struct file_list left;
    struct rng rng;
    double deadline;
};

// Gives programs in a shuffled order, until there are no more or its time is up.
static const char *sampler_next(struct sampler *sampler)
{
    struct file_list *left = &sampler->left;
    if (left->count == 0 || clock_now() > sampler->deadline)
        return NULL;
    size_t picked = rng_below(&sampler->rng, left->count);
    const char *path = left->paths[picked];
    left->paths[picked] = left->paths[--left->count];
    return path;
}

static bool check_sample(const char *harness, const struct file_list *programs,
                         bool (*check)(struct sampler *, struct error *), struct error *error)
{
    struct arena arena = {0};
    struct sampler sampler = {runner_start(harness, false, error), .programs = programs};
    if (!sampler.runner)
        return false;
    for (size_t i = 0; i < programs->count; i++)
        ARENA_PUSH(&arena, sampler.left.paths, sampler.left.count, programs->paths[i]);
    runner_map(sampler.runner); // The time starts once a tracer has.
    sampler.deadline = clock_now() + CHECK_SECONDS;
    bool passed = check(&sampler, error);
    arena_free(&arena);
    runner_stop(sampler.runner);
    return passed;
}

static bool covers_an_edge(struct runner *runner)
{
    struct runner_map map = runner_map(runner);
    return edges_next(map.counts, map.size, map.first_edge) < map.size;
}

static bool find_coverage(struct sampler *sampler, struct error *error)
{
    const struct file_list *programs = sampler->programs;
    struct runner *runner = sampler->runner;
    if (programs->count == 0)
        return error_set(error, "there is no program to start from; run 'callfuzz build' again to "
                                "get the first seeds back");
    size_t refused = 0, turned_down = 0, finished = 0;
    for (const char *path; (path = sampler_next(sampler));) {
        const struct shared_run *run =
            runner_run(runner, (struct run_request){.path = path, RUN_TRACED, TIMEOUT_MS}, error);
        if (!run)
            return false;
        if (run->outcome == OUTCOME_REFUSED)
            refused++;
        else if (covers_an_edge(runner))
            return true;
        turned_down += run->outcome == OUTCOME_ASSERT;
        finished += run->outcome == OUTCOME_DONE;
    }
    // Only tracked calls count, and before the pilot no seed need get as far as one.
    if (turned_down && !finished)
        return true;
    if (refused == programs->count - sampler->left.count)
        return error_set(error,
                         "the harness refuses every program, such as %s, as made for another API; "
                         "run 'callfuzz build' again, in a new folder if the API has changed",
                         programs->paths[0]);
    return error_set(error,
                     "no program records coverage in the library; %s, or see what a seed does with "
                     "'callfuzz run DIR %s'",
                     runner_is_traced(runner)
                         ? "try another --backend"
                         : "compile the files that define its functions with afl-clang-fast",
                     programs->paths[0]);
}

bool self_test_coverage(const char *harness, const struct file_list *programs, struct error *error)
{
    return check_sample(harness, programs, find_coverage, error);
}

// A library's own fault may come and go with the layout of memory, so every run must agree, also
// one with the exact heap. A tracer may be slow or need more memory, and that is no damage.
static bool compare_runs(struct runner *runner, const char *path, struct error *error)
{
    static const unsigned runs[] = {0, RUN_TRACED, RUN_FRESH | RUN_EXACT, RUN_FRESH | RUN_TRACED};
    const struct shared_run *run = NULL;
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        run = runner_run(runner, (struct run_request){.path = path, runs[i], COMPARED_MS}, error);
        if (!run)
            return false;
        bool crashed =
            run->outcome == OUTCOME_FAULT && !fault_kind_has(run->fault.kind, FAULT_IS_OUR_LIMIT);
        if (runs[i] & RUN_TRACED ? !crashed : run->outcome != OUTCOME_DONE)
            return true;
    }
    return error_set(error,
                     "the seed %s faults (%s) only when it is traced, so the back end breaks the "
                     "library; try another --backend, or leave that function out with --skip",
                     file_name(path), fault_kind_name(run->fault.kind));
}

static bool compare_all(struct sampler *sampler, struct error *error)
{
    bool agree = true;
    for (const char *path; agree && (path = sampler_next(sampler));)
        agree = compare_runs(sampler->runner, path, error);
    return agree;
}

bool self_test_tracer(const char *harness, const struct file_list *programs, struct error *error)
{
    return check_sample(harness, programs, compare_all, error);
}
