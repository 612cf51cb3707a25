// Takes what is worth reusing from a program that found new coverage.
#ifndef LEARN_HARVEST_H
#define LEARN_HARVEST_H

#include "learn/learner.h"

// Puts the tracked call's arguments, and the objects that it leaves alive, into the learner's pool.
// `run` is the program's, with events.
void harvest_arguments(struct learner *learner, struct prog *prog, const struct shared_run *run);

// The same for each of the campaign's seeds, for a learner that has no queue to draw on.
void harvest_seeds(struct learner *learner);

// The pool's key for whole calls of an initialiser that worked.
uint64_t harvest_key_of_call(const struct function *function);

#endif
