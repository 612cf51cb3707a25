#include "learn/learner.h"

#include "base/clock.h"
#include "dict/dictionary.h"
#include "learn/experiment/measure.h"
#include "prog/binary.h"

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
    table_free(&learner->measurements);
    arena_free(&learner->arena);
    free(learner);
}

const struct shared_run *learner_run_once(struct learner *learner, const struct prog *prog,
                                          unsigned flags, uint32_t timeout_ms)
{
    static struct shared_run refused;
    refused.outcome = OUTCOME_REFUSED;
    if (learner->failed || !binary_encode(prog, &learner->encoded, NULL))
        return &refused;
    const struct shared_run *run =
        runner_run(learner->runner, learner->encoded.data, learner->encoded.size, flags, timeout_ms,
                   &learner->failure);
    learner->failed = !run;
    return run ? run : &refused;
}

const struct shared_run *learner_run_for(struct learner *learner, const struct prog *prog,
                                         unsigned flags, uint32_t timeout_ms)
{
    flags |= learner->run_flags;
    const struct shared_run *run = learner_run_once(learner, prog, flags, timeout_ms);
    if (!learner_ran_out(run) || !measure_is_due(learner, prog))
        return run;
    // Measuring overwrites the result. Where only its fault is wanted, a copy saves another
    // time-out.
    static struct shared_run kept;
    memcpy(&kept, run, offsetof(struct shared_run, cost_count));
    bool has_grown = measure_plain_calls(learner, prog);
    return has_grown || flags ? learner_run_once(learner, prog, flags, timeout_ms) : &kept;
}

const struct shared_run *learner_run(struct learner *learner, const struct prog *prog,
                                     unsigned flags)
{
    return learner_run_for(learner, prog, flags, LEARNER_TIMEOUT_MS);
}

const uint8_t *learner_edges(const struct learner *learner, const struct function *function,
                             uint32_t *count)
{
    struct runner_map map = runner_map(learner->runner);
    *count = map.edges;
    return map.counts + map.first_edge + (size_t)(function->id % map.contexts) * map.edges;
}
