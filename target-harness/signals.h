// Turns signals into faults, and watches with a periodic tick for programs that run too long or
// wait for ever.
#ifndef HARNESS_SIGNALS_H
#define HARNESS_SIGNALS_H

#include <signal.h>

enum {
    // A real-time signal, which libraries are unlikely to use. QEMU keeps the last few to itself.
    SIGNAL_TICK = 55,
};

// Call the first once, and the second in each worker.
void signals_prepare(void);
void signals_start(void);
// The handler of the signals that are faults.
void signals_on_fault(int signal, siginfo_t *info, void *context);
// Does what it would do to the program to send itself a signal for which it has no handler.
void signals_imitate(int signal);
// Ends the process by a signal.
_Noreturn void signals_die(int signal);

#endif
