// Rules about where an argument must come from, and what must happen to it first. Each is tried by
// putting it in force for a moment, refining the faulting program by it, and running that.
#ifndef LEARN_EXPERIMENT_ORIGINS_H
#define LEARN_EXPERIMENT_ORIGINS_H

#include "learn/experiment/experiment.h"

// Each looks for a rule that explains the base's fault, and says whether it learned.

// A pointer to plain bytes that should be from malloc, from a function, or to another type.
bool origins_find_source(struct experiment *experiment);
// A struct that needs an initialiser, or another one.
bool origins_find_initialiser(struct experiment *experiment);
// A call that failed, and whose object was used all the same.
bool origins_find_failure(struct experiment *experiment);
// A result that was released, and was only lent.
bool origins_find_loan(struct experiment *experiment);
// Two handles of one call that must be related, or must not be.
bool origins_find_kinship(struct experiment *experiment);
// A call that sets things up, or supplies what the function found missing.
bool origins_find_setup(struct experiment *experiment);

// Whether new programs for the base's last function all fault too, or pass it NULL.
bool origins_never_works(struct experiment *experiment);

#endif
