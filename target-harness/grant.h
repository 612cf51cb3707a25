// A program's limits grow with each call of a function that is known to need time or memory.
#ifndef HARNESS_GRANT_H
#define HARNESS_GRANT_H

#include "target-harness/run.h"

// Call these for each program, and around each of its calls.
void grant_reset(const struct shared *shared);
void grant_begin_call(void);
void grant_end_call(void);

// The bytes that the program may now hold.
uint64_t grant_memory(void);
// For work of the harness's own that the program's clock will count.
void grant_add_time(uint32_t milliseconds);

#endif
