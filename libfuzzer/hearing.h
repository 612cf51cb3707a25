// Decides whether a bundle lets a fault crash, with the judge that triage has.
#ifndef LIBFUZZER_HEARING_H
#define LIBFUZZER_HEARING_H

#include "base/table.h"
#include "prog/prog.h"
#include "protocol/shared.h"

// Set the first two, and zero the rest.
struct hearings {
    const char *dir; // A campaign folder whose rules nothing changes.
    double start;
    struct arena arena;
    struct table seconds; // Spent, by fault signature.
};

// Why the program's fault is a bug, or NULL if it is not shown to be one.
const char *hearing_hold(struct hearings *hearings, const struct prog *prog,
                         const struct shared_fault *fault);

#endif
