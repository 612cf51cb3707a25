// What becomes of each system call that a library makes.
#ifndef HARNESS_SYSTEM_SYSCALLS_H
#define HARNESS_SYSTEM_SYSCALLS_H

#include "target-harness/system/syscall.h"

// Makes or imitates a call, and gives its result as the kernel would. It may end the program.
long syscalls_make(struct syscall *call);
// Call it before each program.
void syscalls_reset(void);

#endif
