// What records coverage and hands inputs over from a fuzzer. afl.c does both with AFL++'s runtime.
// For a library without instrumentation, traced.c does the first and forkserver.c the second. In a
// bundle, guest/counters.c does the first, and no fuzzer drives the harness.
#ifndef HARNESS_COVERAGE_BACKEND_H
#define HARNESS_COVERAGE_BACKEND_H

#include "protocol/shared.h"

// Call the first before any constructor, after modules_scan; it plans the map. The second follows
// at once, and may replace the process. The third follows callfuzz_init, and finds the map.
void backend_start(void);
void backend_hand_over(char **argv);
void backend_prepare(void);

// Around each call. Outside a batch, only one that is tracked records anything.
void backend_begin_call(uint32_t function, bool tracked);
void backend_end_call(void);
// A thread that has waited calls this, as another call may be running by now.
void backend_take_turn(void);

// Whether a fuzzer or one of its tools started this process.
bool backend_has_fuzzer(void);
// Whether the fuzzer uses this process only to log comparisons, and ignores how it ends.
bool backend_logs_comparisons(void);
// Runs the fuzzer's fork server, if it wants one, and returns in each of its children.
void backend_fork(void);
// Whether the fuzzer sends inputs through memory. If not, there is one, in a file.
bool backend_has_inputs(void);
// Tells the fuzzer that any earlier input is done, and waits for the next. NULL if there is none.
const uint8_t *backend_next_input(size_t *size);

#endif
