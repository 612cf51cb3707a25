// How long programs may run, going by how long their parent does.
#ifndef AFL_MUTATOR_PACE_H
#define AFL_MUTATOR_PACE_H

#include "afl-mutator/schedule.h"
#include "afl-mutator/screen.h"

// By the clock, and besides what a program's calls are known to need.
enum {
    LONGEST_FIND_MS = 500,
    LONGEST_RUN_MS = 800, // In afl-fuzz, which gives up at 1000.
};

// These are for the children of an entry, or with NULL for new programs.
bool pace_is_costly(const struct entry *entry);
uint32_t pace_timeout_ms(const struct screen *screen, const struct entry *entry);
// The limit for another run of a program that has taken so long.
uint32_t pace_limit_ms(double seconds);

#endif
