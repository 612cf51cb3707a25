// Trims a queue entry in the mutator's own harness, for a turn that AFL++ has not picked it for.
#ifndef AFL_MUTATOR_TRIM_H
#define AFL_MUTATOR_TRIM_H

#include "learn/learner.h"
#include "prog/refine/shrink.h"

enum {
    TRIM_STEPS = 200, // AFL++ wants to know beforehand; most programs end far sooner.
};

// Judges the shrinker's candidate. Trimming deletes calls one at a time, which is also how a
// relation is confirmed.
void trim_judge(struct learner *learner, struct shrinker *shrinker, bool is_same);
// Leaves in the program only what its coverage needs, as far as `steps` runs can tell.
void trim_alone(struct learner *learner, struct prog *prog, uint32_t steps);

#endif
