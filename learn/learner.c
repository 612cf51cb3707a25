#include "learn/learner.h"

#include "base/clock.h"
#include "base/hash.h"
#include "dict/dictionary.h"
#include "learn/edges.h"
#include "learn/experiment/measure.h"

#include <stdlib.h>
#include <string.h>

struct learner *learner_open(struct api *api, const char *dir, uint64_t seed, struct error *error)
{
    struct learner *learner = memory_alloc(sizeof *learner);
    learner->api = learner->pool.scratch.api = api;
    learner->dir = arena_format(&learner->arena, "%s", dir);
    learner->rng.state = seed;
    if (dictionary_load(api, dir, error))
        learner->rules = rules_load(api, dir, error);
    learner->pool.rules = learner->rules;
    if (learner->rules) {
        rule_history_add_rules(&learner->saved, learner->rules);
        learner->runner =
            runner_start(arena_format(&learner->arena, "%s/harness", dir), false, error);
    }
    if (learner->runner) {
        learner->needs = runner_needs(learner->runner);
        learner->opened = clock_now();
        return learner;
    }
    learner_close(learner);
    return NULL;
}

void learner_close(struct learner *learner)
{
    if (!learner)
        return;
    if (learner->runner)
        runner_stop(learner->runner);
    rules_free(learner->rules);
    rule_history_free(&learner->saved);
    pool_free(&learner->pool);
    buffer_free(&learner->encoded);
    table_free(&learner->sightings);
    table_free(&learner->unsized);
    table_free(&learner->spoilers);
    table_free(&learner->tallies);
    vouch_free(&learner->vouch);
    table_free(&learner->wrapped);
    table_free(&learner->suited);
    table_free(&learner->measurements);
    arena_free(&learner->arena);
    free(learner);
}

static const struct shared_run *run_once(struct learner *learner, struct run_request request)
{
    const struct shared_run *run =
        learner->failed ? NULL : runner_run(learner->runner, request, &learner->failure);
    learner->failed = !run;
    return run ? run : runner_refusal();
}

const struct shared_run *learner_run(struct learner *learner, const struct prog *prog,
                                     unsigned flags, uint32_t timeout_ms)
{
    struct run_request request = {prog, .flags = flags, .timeout_ms = timeout_ms,
                                  .rules = learner->rules};
    if (flags & (RUN_MEASURE | RUN_SCREEN))
        return run_once(learner, request);
    request.flags |= learner->run_flags;
    const struct shared_run *run = run_once(learner, request);
    if (!learner_ran_out(run) || !measure_is_due(learner, prog))
        return run;
    // Measuring overwrites the result. Where only its fault is wanted, a copy saves another
    // time-out.
    static struct shared_run kept;
    memcpy(&kept, run, offsetof(struct shared_run, cost_count));
    bool has_grown = measure_plain_calls(learner, prog);
    return has_grown || request.flags ? run_once(learner, request) : &kept;
}

const uint8_t *learner_edges(const struct learner *learner, const struct function *function,
                             uint32_t *count)
{
    struct runner_map map = runner_map(learner->runner);
    *count = map.edges;
    return map.counts + map.first_edge + (size_t)(function->id % map.contexts) * map.edges;
}

uint64_t learner_route(const struct learner *learner, const struct function *function)
{
    uint32_t count = 0;
    const uint8_t *counts = learner_edges(learner, function, &count);
    uint64_t route = 1;
    for (uint32_t i = 0; (i = edges_next(counts, count, i)) < count; i++)
        route = hash_number(i, route);
    return route;
}
