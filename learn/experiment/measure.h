// Finds out what functions need, when a program has run out of time or memory. Cost that a number
// asks for is left out, since that is a matter for a range.
#ifndef LEARN_EXPERIMENT_MEASURE_H
#define LEARN_EXPERIMENT_MEASURE_H

#include "learn/learner.h"

// Whether the program calls a function that this process has not measured.
bool measure_is_due(struct learner *learner, const struct prog *prog);
// Measures a plain call of each of those. Says whether the program's limits have grown.
bool measure_plain_calls(struct learner *learner, const struct prog *prog);
// For a function that is slow only with some arguments, such as the right magic. It gets a need,
// once, when two programs that timed out in it cost the same. Says whether this one gave it that.
bool measure_slow_call(struct learner *learner, const struct prog *prog,
                       const struct shared_fault *fault);

#endif
