// What becomes of the system calls on paths and descriptors.
#ifndef HARNESS_SYSTEM_FILE_CALLS_H
#define HARNESS_SYSTEM_FILE_CALLS_H

#include "target-harness/system/syscall.h"

bool file_calls_include(long number);
// Makes or imitates one of them, and gives its result as the kernel would.
long file_calls_make(struct syscall *call);
// Call it before each program.
// Names the file, if this call opened one to read and the sandbox denied that.
void file_calls_note_denial(const struct syscall *call, long result);
void file_calls_reset(void);

#endif
