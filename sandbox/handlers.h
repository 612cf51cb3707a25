// The library's signal handlers. One for a fault would hide the fault, by ending the process or
// jumping away, so it is only written down. The C library's ways to set one are replaced.
#ifndef SANDBOX_HANDLERS_H
#define SANDBOX_HANDLERS_H

#include <signal.h>
#include <stdbool.h>

enum {
    // A real-time signal, which libraries are unlikely to use. QEMU keeps the last few to itself.
    SIGNAL_TICK = 55,
};

// While this is set, the handlers of all other signals are only written down too.
extern bool handlers_are_deferred;

// Call it before any constructor.
void handlers_start(void);
bool handlers_is_fault(int signal);
// Whether the harness keeps this signal to itself.
bool handlers_is_reserved(int signal);
// The action that was written down, or NULL.
const struct sigaction *handlers_find(int signal);
// Runs the handler that was written down. False if there is none.
bool handlers_call(int signal, siginfo_t *info, void *context);
// Installs those that were deferred, and defers no more.
void handlers_install_deferred(void);

// Remember what is written down, and go back to that.
void handlers_save(void);
void handlers_restore(void);
bool handlers_have_changed(void);

// The C library's own sigaction and sigaltstack.
int handlers_install(int signal, const struct sigaction *action, struct sigaction *old);
void handlers_set_stack(void *start, size_t size);

#endif
