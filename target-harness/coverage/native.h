// The harness's part in the native back end, which protocol/native.h describes.
#ifndef HARNESS_COVERAGE_NATIVE_H
#define HARNESS_COVERAGE_NATIVE_H

#include <stdint.h>

// Leads each rewritten library's functions to their copies. Gives the number of counters, which is
// 0 if there is no such library. Nothing else here then does anything.
uint32_t native_start(void);
// Says where this thread is to count, or with NULL that it is not to.
void native_count_in(uint8_t *counts);
// The same place in the library's own code, for one in a copy; else the place itself.
const char *native_original(const char *pc);

#endif
