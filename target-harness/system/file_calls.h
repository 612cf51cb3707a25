// What becomes of the system calls on paths and descriptors.
#ifndef HARNESS_SYSTEM_FILE_CALLS_H
#define HARNESS_SYSTEM_FILE_CALLS_H

#include "target-harness/system/syscall.h"

syscall_maker *file_calls_find(long number); // NULL for any other call.
// Names the file, if this call opened one to read and the sandbox denied that.
void file_calls_note_denial(const struct syscall *call, long result);
// Records, once for each call, that the library passed a descriptor to the kernel.
void file_calls_observe(int fd, bool as_socket);
// Call it before each program.
void file_calls_reset(void);

#endif
