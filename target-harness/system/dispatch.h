// Syscall user dispatch: while a call runs, each system call that it makes becomes a signal, and
// syscalls.c makes the call in its place. It costs nothing until then.
#ifndef HARNESS_SYSTEM_DISPATCH_H
#define HARNESS_SYSTEM_DISPATCH_H

#include <stdbool.h>

// Until dispatch_off, shows what the library is denied as it starts.
void dispatch_watch_start(void);
// Whether the kernel has it, or traps.c can stand in. Call it before any worker is forked.
bool dispatch_prepare(void);
// Call it in the worker. Where it is not available, the rest does nothing.
void dispatch_start(void);

// Around each call.
void dispatch_on(void);
void dispatch_off(void);
// Whether every system call of this program has been seen.
bool dispatch_saw_all(void);

#endif
