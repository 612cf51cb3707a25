// What slow or large functions have been seen to need. The driver shares the table with the
// harness, which adds to a program's limits for each such call that it makes.
#ifndef PROTOCOL_NEEDS_H
#define PROTOCOL_NEEDS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    NEEDS_FUNCTIONS = 1 << 16,
    NEED_LEAST_MS = 3,   // Less fits the ordinary limits many times over.
    NEED_SLOW_MS = 10,   // From here on, calls have only a share of the time.
    NEED_MOST_MS = 2500, // A call that takes longer is a hang.
    NEED_MOST_MIB = 1024,
    NEED_LENIENCY = 3, // A call may take so many times what it needs.
    // However many calls a program makes, it gets no more than this for them.
    NEEDS_MOST_MS = 30000,
    NEEDS_MOST_MIB = 2048,
};

struct cost {
    uint32_t ms;  // Of processor time, divided by the harness's slowdown.
    uint32_t mib; // Asked for, in all.
};

enum need_basis {
    NEED_PLAIN,   // Its simplest call costs this.
    NEED_SEEN,    // Only some of its calls do.
    NEED_ENDLESS, // Its simplest call costs more than any may, so it gets nothing.
    NEED_BASES,
};

struct need {
    uint64_t function; // Its hash.
    struct cost cost;
    uint32_t basis;
};

struct needs {
    uint32_t count;
    struct need items[NEEDS_FUNCTIONS]; // In order of `function`.
};

// Where a function's need is, or would go.
static inline uint32_t needs_position(const struct needs *needs, uint64_t function)
{
    uint32_t low = 0, high = needs->count < NEEDS_FUNCTIONS ? needs->count : NEEDS_FUNCTIONS;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (needs->items[middle].function < function)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// All zero for an ordinary function.
static inline struct need needs_find(const struct needs *needs, uint64_t function)
{
    uint32_t at = needs_position(needs, function);
    bool is_there =
        at < needs->count && at < NEEDS_FUNCTIONS && needs->items[at].function == function;
    return is_there ? needs->items[at] : (struct need){0};
}

#endif
