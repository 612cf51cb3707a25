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

enum growth {
    GROWTH_GOES_ON,
    GROWTH_WORKED, // The call works in `grower_program`.
    GROWTH_OVER,
};

// Adds one token, after trying each.
enum growth grower_step(struct grower *grower);
const struct prog *grower_program(const struct grower *grower);

#endif
