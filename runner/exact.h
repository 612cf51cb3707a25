// Looks for a program's first wrong access to the heap, in as many runs as that takes.
#ifndef RUNNER_EXACT_H
#define RUNNER_EXACT_H

#include "runner/harness_process.h"

// As harness_process_run. The result is a fault that alignment has no part in, or else that of a
// run with every block aligned. `tight_size` is a request's. `window` is the one to try first, and
// is left as that of the latest fault.
const struct shared_run *exact_run(struct harness_process *process, struct order order,
                                   uint32_t tight_size, uint32_t *window, struct error *error);

#endif
