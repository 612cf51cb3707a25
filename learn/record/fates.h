// What becomes of each call that a test makes. It has exactly one fate.
#ifndef LEARN_RECORD_FATES_H
#define LEARN_RECORD_FATES_H

#include <stdint.h>

// The losses come first, and then the calls that the seeds do as well without.
enum fate {
    FATE_STRAY,
    FATE_IN_CALLBACK,
    FATE_FULL,
    FATE_UNREADABLE,
    FATE_TOO_LARGE,
    FATE_FAULTS,
    FATE_FAILS,
    FATE_ENDS,
    FATE_SLOW,
    FATE_UNTRACKED,
    FATE_PAUSED,
    FATE_GIVEN_UP,
    FATE_REPEATED,
    FATE_REDUNDANT,
    FATE_KEPT,
    FATES,
};

struct fate_info {
    const char *name; // In JSON.
    const char *reason;
};

// Of all but FATE_KEPT.
extern const struct fate_info fate_info[FATE_KEPT];

// Of one function.
struct fate_counts {
    uint64_t calls[FATES];
};

uint64_t fate_counts_total(const struct fate_counts *counts);

#endif
