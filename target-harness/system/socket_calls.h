// System calls on a socket. The only ones that a library can have are ends of connected local
// pairs.
#ifndef HARNESS_SYSTEM_SOCKET_CALLS_H
#define HARNESS_SYSTEM_SOCKET_CALLS_H

#include "target-harness/system/syscall.h"

// NULL if it is no such call.
syscall_maker *socket_calls_find(long number);

#endif
