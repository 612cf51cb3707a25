// Logs the operands of a library's compare instructions, however it was built. For one program
// each becomes a breakpoint, whose handler does the instruction's work.
#ifndef HARNESS_COVERAGE_OPERANDS_H
#define HARNESS_COVERAGE_OPERANDS_H

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

// Before the sandbox closes. With no list of instructions beside the harness, nothing is logged.
void operands_start(void);
// Each does nothing if that is so already.
void operands_watch(void);
void operands_unwatch(void);
// Whether the signal came from one of those breakpoints, which has now been dealt with.
bool operands_handle(int signal, ucontext_t *context);

#endif
