// Whether a reproducer failed in the way that its program did.
#ifndef TRIAGE_LIKENESS_H
#define TRIAGE_LIKENESS_H

#include "triage/symbols.h"

#include <stdbool.h>

struct sighted_fault {
    const struct shared_fault *fault;
    struct stack stack;
};

// The innermost frame in the code under test, or NULL. A reproducer's own code counts as that.
const struct frame *likeness_place(const struct stack *stack);
// A thunk, a callback's stub, or a reproducer's main.
bool likeness_is_generated(const struct frame *frame);
// The kinds are compatible, and the function is the same where that can be told.
bool likeness_holds(const struct sighted_fault *program, const struct sighted_fault *reproducer);

#endif
