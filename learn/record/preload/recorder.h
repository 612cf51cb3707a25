// The library that `callfuzz record` preloads into a test. It needs only libc, and changes nothing
// that the test can see: no errno, no heap, and no descriptor with a low number.
#ifndef LEARN_RECORD_PRELOAD_RECORDER_H
#define LEARN_RECORD_PRELOAD_RECORDER_H

#include "protocol/tap.h"

#include <stdbool.h>

#pragma GCC visibility push(hidden)

// Written for each library by learn/record/tap_build.c.
struct recorder_function {
    const char *name;
    uint64_t stack_size;
    uint64_t target;     // Filled in here, as is
    uint64_t start, end; // the extent of the shared library that has it.
};

extern struct recorder_function recorder_functions[];
extern const uint64_t recorder_function_count;
extern const char recorder_entries[];
extern const char recorder_socket[], recorder_misses[];

// Where a function that trampoline.S has called returns to.
extern const char recorder_return[];

// Called by trampoline.S. The first sets the frame's target; if it gives false, the call goes
// straight there and the second is not called.
bool recorder_enter(struct tap_frame *frame);
void recorder_leave(struct tap_frame *frame);

// The frame of the test's call that this thread is in, or NULL.
const struct tap_frame *recorder_outer(void);
void recorder_set_outer(const struct tap_frame *frame);
// Called by the unwinder for the trampoline's frame.
int recorder_personality(int version, int actions);

// Sends a message and waits for the reply. False, for good, once callfuzz cannot be reached.
bool channel_report(const struct tap_message *message, struct tap_reply *reply);
void misses_count(const struct tap_frame *frame, enum tap_miss why);

#pragma GCC visibility pop

#endif
