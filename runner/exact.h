// Looks for a program's first wrong access to the heap, in as many runs as that takes.
#ifndef RUNNER_EXACT_H
#define RUNNER_EXACT_H

#include "runner/harness_process.h"

// What one search passes on to the next.
struct exact_hints {
    uint32_t window;      // The one to try first: that of the latest fault.
    uint32_t strict_size; // As in runner_set_tight_size.
};

// As harness_process_run. The result is a fault that alignment has no part in, or else that of a
// run with every block aligned.
const struct shared_run *exact_run(struct harness_process *process, struct order order,
                                   struct exact_hints *hints, struct error *error);

#endif
