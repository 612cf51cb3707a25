// The driver's side of the memory that it shares with a harness.
#ifndef RUNNER_SHARING_H
#define RUNNER_SHARING_H

#include "base/error.h"
#include "protocol/shared.h"

// Also gives a descriptor for it, which is closed on exec.
struct shared *sharing_open(int *fd, struct error *error);
void sharing_close(struct shared *shared, int fd);
// Copies a record out of shared memory, making it safe to read.
void sharing_copy_fault(struct shared_fault *to, const struct shared_fault *from);
// Likewise for all that a run has recorded.
void sharing_copy_run(struct shared_run *to, const struct shared_run *from);
// In an instance's folder: copies of its programs that keep rules which the originals break.
#define MENDED_FOLDER "callfuzz_mended"

#endif
