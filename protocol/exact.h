// Runs on the exact heap, where each block has pages of its own between guards. No one layout of a
// block in its pages shows every error, so the runner tries several; see runner/exact.c.
#ifndef PROTOCOL_EXACT_H
#define PROTOCOL_EXACT_H

#include <stdint.h>

enum layout {
    LAYOUT_NONE,    // The ordinary heap.
    LAYOUT_ALIGNED, // It ends as near its guard as its alignment allows.
    LAYOUT_FRONT,   // It starts just after a guard.
    // These are for blocks of the plan's classes that LAYOUT_ALIGNED would leave a gap after:
    LAYOUT_STRICT,  // It ends at its guard, and so is unaligned.
    LAYOUT_TIGHT,   // The same, but an aligned word that starts within it may be read.
    LAYOUT_LOOSE,   // Unaligned like those, with room after it.
    LAYOUT_WATCHED, // Aligned, with its last bytes on a page where each access traps and is
                    // checked.
};

struct exact_plan {
    uint32_t layout;
    // The kernel has too few mappings to guard every block of a large program. So its allocations
    // are divided into windows, and a run guards those of one.
    uint32_t window;
    uint64_t classes;
};

struct exact_report {
    uint64_t classes; // Of the guarded blocks that LAYOUT_ALIGNED leaves a gap after.
    uint32_t windows;
    uint32_t is_wide; // The fault was in an access that LAYOUT_WATCHED would let pass.
};

// Sizes fall into classes, a bit for each. The prime keeps round sizes apart.
static inline uint64_t exact_class(uint64_t size)
{
    return UINT64_C(1) << size % 61;
}

#endif
