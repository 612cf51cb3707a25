// Grows valid text of a small language with no grammar, a token at a time. A table-driven parser
// has the same coverage for good text as for bad, but it stops reading at a mistake. So a prefix is
// good if what follows it still changes the coverage (Mathis et al., "Parser-Directed Fuzzing",
// 2019).
#ifndef AFL_MUTATOR_GROWER_H
#define AFL_MUTATOR_GROWER_H

#include "learn/learner.h"

struct grower;

// For a text that the tracked call of the program reads. NULL if it reads none from left to right,
// stopping at a mistake.
struct grower *grower_open(struct learner *learner, const struct prog *prog);
void grower_close(struct grower *grower);

// Adds one token, after trying each. `found` gets every program in which the call works. False once
// there have been enough of those, or of steps.
bool grower_step(struct grower *grower, void (*found)(void *context, const struct prog *prog),
                 void *context);

#endif
