// A program's limits grow with each call of a function that is known to need time or memory.
#ifndef HARNESS_INTERPRETER_GRANT_H
#define HARNESS_INTERPRETER_GRANT_H

#include "target-harness/run.h"

// Call it for each program.
void grant_reset(struct shared *shared);
bool grant_knows_needs(void);
bool grant_is_slow(const struct callfuzz_function *function);

// Call the first for each call, and the others around one that is really made. The second ends the
// program if the call is slow and there is no time for it. The third says whether it took long.
void grant_add_memory(void);
void grant_begin_call(void);
bool grant_end_call(void);

// Whether the present call is known to take much memory, and time to go with it.
bool grant_expects_filling(void);
// The bytes that the program may now hold.
uint64_t grant_memory(void);
// For work of the harness's own that the program's clock will count.
void grant_add_time(uint32_t milliseconds);

#endif
