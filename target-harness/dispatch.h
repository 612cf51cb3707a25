// Syscall user dispatch: while a call runs, each system call that it makes becomes a signal, and
// syscalls.c makes the call in its place. It costs nothing until then.
#ifndef HARNESS_DISPATCH_H
#define HARNESS_DISPATCH_H

#include <stdbool.h>

bool dispatch_is_available(void);
// Call it in the worker. Without the kernel's support, the rest does nothing.
void dispatch_start(void);

// Around each call.
void dispatch_on(void);
void dispatch_off(void);
// Whether every system call of this program has been seen.
bool dispatch_saw_all(void);

#endif
