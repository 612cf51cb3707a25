// Runs one instruction that accesses memory, from within a signal handler.
#ifndef HARNESS_HEAP_ARCH_STEP_H
#define HARNESS_HEAP_ARCH_STEP_H

#include <ucontext.h>

// When the handler returns, the instruction runs, and SIGTRAP follows unless it faults.
void arch_step_begin(ucontext_t *context);
// Call it in the handler of either, to make the context an ordinary one again.
void arch_step_end(ucontext_t *context);

#endif
