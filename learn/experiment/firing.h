// Some handles are only ever given to a callback. A program that makes the library call one is kept
// in the pool, with its body open, for every function that takes such a handle.
#ifndef LEARN_EXPERIMENT_FIRING_H
#define LEARN_EXPERIMENT_FIRING_H

#include "learn/experiment/experiment.h"

// If the function needs a handle that the pool lacks, looks for a program whose callback gets one,
// until the deadline. It first hands a callback over, and then tries calls that may fire it.
void firing_seek(struct experiment *experiment, const struct function *function);
// The same for more such programs, as a function may be meant for only one of several callbacks.
void firing_seek_others(struct experiment *experiment, const struct function *function);
// Keeps such handles as the callbacks of a program are given.
void firing_harvest(struct learner *learner, const struct prog *prog);

// If the base faults alike without its callback's body, drops that.
void firing_shed_body(struct experiment *experiment);

#endif
