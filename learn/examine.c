#include "learn/examine.h"

#include "learn/fault.h"
#include "prog/refine.h"

enum {
    // A slow program is not a hang until it has had as long as AFL++ would give it.
    HANG_MS = 1000,
};

struct sighting {
    uint32_t count;
    bool reported;
};

static struct sighting *sight(struct learner *learner, uint64_t signature)
{
    struct sighting *sighting = table_get(&learner->sightings, signature);
    if (!sighting) {
        sighting = arena_alloc(&learner->arena, sizeof *sighting);
        table_put(&learner->sightings, signature, sighting);
    }
    sighting->count++;
    return sighting;
}

bool examine_fault(struct learner *learner, struct prog *prog, const struct shared_fault *fault)
{
    struct sighting *sighting = sight(learner, fault_signature(fault, prog));
    // Another program may show what the first did not, so look again, ever more rarely.
    if (sighting->reported || (sighting->count & (sighting->count - 1)))
        return false;
    struct shared_fault seen = *fault;
    const char *label = "misuse";
    if (refine_check(prog, learner->rules, NULL)) {
        const struct shared_run *run = learner_run_for(learner, prog, RUN_FRESH, HANG_MS);
        sighting->reported = run->outcome == OUTCOME_FAULT;
        label = sighting->reported ? "unexplained" : "unrepeated";
    }
    learner->failed |= !fault_save(learner->dir, &seen, prog, label, &learner->failure);
    return sighting->reported;
}
