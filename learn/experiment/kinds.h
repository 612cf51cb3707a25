// One `void*` typedef may stand for several kinds of object, which no signature tells apart.
#ifndef LEARN_EXPERIMENT_KINDS_H
#define LEARN_EXPERIMENT_KINDS_H

#include "learn/experiment/experiment.h"

// If the function's result is such a handle, whose sort is not yet in `tried`, splits that
// sort with `alias` rules. Producers are grouped by the size of what they allocate, and the split
// stands only if some function faults on one group's objects and works on another's.
void kinds_split(struct experiment *experiment, const struct function *function,
                 struct table *tried);

#endif
