// The system calls that wait. None really does: other threads have their turn, or time passes.
#ifndef HARNESS_SYSTEM_WAITS_H
#define HARNESS_SYSTEM_WAITS_H

#include "target-harness/system/syscall.h"

syscall_maker *waits_find(long number); // NULL for any other call.
// Before a read: while only another thread could make `fd` ready, lets the others run. False if the
// call is to be repeated.
bool waits_for_input(struct syscall *call, int fd);

#endif
