// Seeks a function's rules on purpose, from a program in which it works: each argument in turn is
// made null, empty, zero or huge, and each guess from the header is put to the test.
#ifndef LEARN_EXPERIMENT_PROBE_H
#define LEARN_EXPERIMENT_PROBE_H

#include "learn/experiment/experiment.h"

// About the last call of the experiment's base, which must not fault.
void probe_arguments(struct experiment *experiment);
// Sets aside the guesses about a function's files and releases that nothing has confirmed.
// Says whether there were any.
bool probe_drop_guesses(struct learner *learner, const struct function *function);

#endif
