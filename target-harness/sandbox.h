// Confinement: no network, no writes outside the scratch folder, no other programs, and no signals
// to other processes. What is denied fails with an errno.
#ifndef HARNESS_SANDBOX_H
#define HARNESS_SANDBOX_H

#include <stdbool.h>
#include <stddef.h>

// Set to a number, this caps the version of Landlock in use, to behave as on an older kernel.
#define LANDLOCK_ABI_VARIABLE "CALLFUZZ_LANDLOCK_ABI"

// Confines the calling process for good, allowing writes beneath the current folder. Call it in
// the process that runs programs, after the last fork and after shared memory is attached. It does
// not allocate. On failure `why` says what the system lacks.
//
// Descriptors that are already open keep their rights: the caller closes those that a library
// must not write to. LeakSanitizer's check at exit needs a new process, so it has to be off.
bool sandbox_enter(char *why, size_t size);
// The same, with a second folder to write in, unless it is NULL.
bool sandbox_enter_with(const char *folder, char *why, size_t size);

#endif
