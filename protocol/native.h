// What the native back end adds to a library: one more segment, with a copy of each function that
// counts its edges. The library's own code is as it was, until the harness leads it to the copies.
#ifndef PROTOCOL_NATIVE_H
#define PROTOCOL_NATIVE_H

#include "protocol/shared.h"

#define NATIVE_MAGIC UINT64_C(0x316e7a7a75666c63)

enum {
    // A copy counts in the bytes from the base of the segment register gs on.
    NATIVE_COUNTERS = SHARED_MAP_SIZE - SHARED_MAP_SLACK - MARK_FUNCTIONS - FUNCTION_MARKS,
    NATIVE_JUMP_SIZE = 5,
};

// All offsets are from the library's base.
struct native_pair {
    uint32_t copy, original;
};

// At the start of the library's last segment.
struct native_header {
    uint64_t magic;
    uint32_t counters;              // That this library and those before it use.
    uint32_t entries, entry_count;  // Pairs: the functions that have room for a jump to their copy.
    uint32_t origins, origin_count; // Pairs: the instructions, in order.
};

#endif
