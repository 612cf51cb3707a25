// Confinement: no network, no writes outside the scratch folder, no other programs, and no signals
// to other processes.
#ifndef HARNESS_SANDBOX_H
#define HARNESS_SANDBOX_H

#include <stdbool.h>
#include <stddef.h>

// Confines the calling process for good, allowing writes beneath the current folder. Call it in
// the process that runs programs, after the last fork and after shared memory is attached. On
// failure `why` says what the system lacks.
bool sandbox_enter(char *why, size_t size);

#endif
