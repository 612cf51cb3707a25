// Structs that the caller allocates and the library initialises.
#ifndef LEARN_EXPERIMENT_INITIAL_H
#define LEARN_EXPERIMENT_INITIAL_H

#include "learn/experiment/experiment.h"

// Whether the site is an argument that points to one struct of the caller's.
bool initial_is_struct(const struct experiment *experiment, const struct site *site);

// These are about such a site of the base's last call, and say whether they learned.

// Does the call initialise the struct? It does if it takes one full of rubbish, and sets it up.
bool initial_find_initialiser(struct experiment *experiment, const struct site *site);
// Which of the known initialisers does the call need first, if any?
bool initial_find_need(struct experiment *experiment, const struct site *site);
// Does the call free what the struct holds?
bool initial_find_release(struct experiment *experiment, const struct site *site);

#endif
