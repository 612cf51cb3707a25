// Records what a slow call did to memory, and in later programs replays that in place of the call.
// What lies behind a call of 100 ms is then fuzzed as fast as anything else. In a costly batch it
// does so for any call that takes longer than its replay, though only for a while.
#ifndef HARNESS_INTERPRETER_MEMO_H
#define HARNESS_INTERPRETER_MEMO_H

#include "protocol/wire.h"
#include "target-harness/interpreter/objects.h"

// Call it once, before the size of files is limited.
void memo_prepare(void);
void memo_begin_program(const struct wire *wire);
// Call it before each call. True if it has been replayed, and is not to be made.
bool memo_replay(const struct object *result);
// After a call that was made. It `is_slow` if it is known to need time, and has taken that.
void memo_record(const struct object *result, bool is_slow);

#endif
