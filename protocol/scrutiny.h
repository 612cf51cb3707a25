// Checks for faults that do not crash. The driver asks for them with each program, and the harness
// says where a call could be made to fail.
#ifndef PROTOCOL_SCRUTINY_H
#define PROTOCOL_SCRUTINY_H

#include <stdint.h>

enum {
    SCRUTINY_CHANCES = 256,
    SCRUTINY_RELEASES = 32,
    SCRUTINY_CONTENTS = 1 << 20, // Bytes of values, in one run.
};

enum leak_check {
    LEAKS_IGNORED,
    LEAKS_AFTER_CALLS,
    LEAKS_AT_EXIT, // For a reproducer, whose variables are then still on the stack.
};

// What memory holds before anything is stored in it.
enum fill {
    FILL_USUAL, // As FILL_HIGH, but only as far as that is cheap.
    FILL_HIGH,
    FILL_ZERO,
};

// From this call on, the program has let go of what a statement holds.
struct letting_go {
    uint16_t object, call;
};

// The allocations of a program are numbered from 1.
struct scrutiny {
    uint32_t leaks;
    uint32_t first_allocator; // What earlier statements allocate is no leak.
    uint32_t release_count;
    struct letting_go releases[SCRUTINY_RELEASES];
    uint32_t traced; // The allocation whose stack is wanted, or 0.
    // With any but the usual fill, events also have whole contents.
    uint32_t stack_fill;
    uint32_t last_zeroed; // The allocations up to this one get FILL_ZERO, and the rest FILL_HIGH.
    uint32_t lists_chances;
};

// A step of a tracked call that could fail, the first from its place in the library.
struct chance_to_fail {
    uint32_t kind;   // An `enum failure`.
    uint32_t number; // Among the call's steps of that kind, from 1.
    uint32_t place;  // A hash of the innermost frames of its stack.
};

#endif
