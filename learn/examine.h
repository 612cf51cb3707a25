// Decides what becomes of a fault.
#ifndef LEARN_EXAMINE_H
#define LEARN_EXAMINE_H

#include "learn/learner.h"

// Keeps the program on disk if its fault is a new one. True if the fault belongs in AFL++'s
// crashes: it is new, repeats in a fresh process, and the program keeps the rules.
bool examine_fault(struct learner *learner, struct prog *prog, const struct shared_fault *fault);

#endif
