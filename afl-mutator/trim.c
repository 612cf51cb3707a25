#include "afl-mutator/trim.h"

#include "base/hash.h"
#include "learn/experiment/catalogue.h"

void trim_judge(struct learner *learner, struct shrinker *shrinker, bool is_same)
{
    if (!is_same && shrinker->removed)
        relations_confirm(learner, &shrinker->best, shrinker->removed);
    shrink_judge(shrinker, is_same);
}

// Hit counts are left out, so that a loop over data may become shorter.
static uint64_t trace_of(struct learner *learner, const struct prog *prog)
{
    static uint8_t hit[SHARED_MAP_SIZE];
    if (learner_run(learner, prog, RUN_TRACED, LEARNER_TIMEOUT_MS)->outcome == OUTCOME_FAULT)
        return 0;
    uint32_t count;
    const uint8_t *edges = learner_edges(learner, prog_target(prog)->function, &count);
    for (uint32_t i = 0; i < count; i++)
        hit[i] = edges[i] > 0;
    return hash_bytes(hit, count, 0);
}

void trim_alone(struct learner *learner, struct prog *prog, uint32_t steps)
{
    struct shrinker shrinker = {0};
    uint64_t wanted = trace_of(learner, prog);
    shrink_start(&shrinker, prog, learner->rules, false);
    for (; wanted && steps > 0 && shrink_next(&shrinker); steps--)
        trim_judge(learner, &shrinker, trace_of(learner, &shrinker.candidate) == wanted);
    prog_copy(prog, &shrinker.best);
    shrink_free(&shrinker);
}
