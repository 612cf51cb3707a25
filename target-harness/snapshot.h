// A copy of the memory that a library can change, taken before the first program and put back
// after each.
#ifndef HARNESS_SNAPSHOT_H
#define HARNESS_SNAPSHOT_H

#include "target-harness/modules.h"

enum data_owner {
    DATA_LIBRARY, // The variables of the code under test.
    DATA_OTHER,
};

struct snapshot_part {
    struct span span;
    enum data_owner owner;
};

// Leaves out of a module's data a part that never changes. Call it before snapshot_add_process.
void snapshot_skip(struct span span);
void snapshot_add(void *start, size_t size, enum data_owner owner);
// Adds every module's variables, this thread's own, and the environment. Sets `run.cannot_reset`
// if something is out of reach, or if restoring it all would take longer than a fork.
void snapshot_add_process(void);
const struct snapshot_part *snapshot_parts(size_t *count);

void snapshot_take(void);
void snapshot_restore(void);

#endif
