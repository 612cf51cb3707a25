// What records coverage and hands inputs over from a fuzzer. afl.c does both with AFL++'s runtime.
#ifndef HARNESS_BACKEND_H
#define HARNESS_BACKEND_H

#include "prog/shared.h"

// Call the first before any constructor, after modules_scan, and the second after callfuzz_init.
// It fills in the layout of the map.
void backend_start(void);
void backend_describe(struct shared *shared);

// Records into `map` from now on, in place of the fuzzer's.
void backend_use_map(uint8_t *map);
// Clears the map, leaving the marks that every input has.
void backend_clear(void);
void backend_mark(uint32_t mark);
// Around each call. Only one that is tracked records anything.
void backend_begin_call(uint32_t function, bool tracked);
void backend_end_call(void);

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
