// Turns signals into faults, and watches with a periodic tick for programs that run too long or
// wait for ever.
#ifndef HARNESS_SYSTEM_SIGNALS_H
#define HARNESS_SYSTEM_SIGNALS_H

#include <signal.h>

// Call these before any constructor, after callfuzz_init, and in each worker.
void signals_catch_faults(void);
void signals_prepare(void);
void signals_start(void);
// The handler of the signals that are faults.
void signals_on_fault(int signal, siginfo_t *info, void *context);
// Does what it would do to the program to send itself a signal.
void signals_imitate(int signal, void *context);
// Ends the process by a signal.
_Noreturn void signals_die(int signal);

#endif
