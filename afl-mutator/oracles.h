// Seeks the faults that no mutation shows by itself: leaks and uninitialised results, what follows
// a failed allocation, read or write, and broken round trips. Each has a share of the time.
#ifndef AFL_MUTATOR_ORACLES_H
#define AFL_MUTATOR_ORACLES_H

#include "afl-mutator/share.h"
#include "learn/oracles/failures.h"
#include "learn/oracles/pairs.h"

struct engine;

// It starts zeroed, but for the learner of `pairs` and the API of `prog`.
struct oracles {
    struct prog prog;
    double now; // As of this turn.
    struct share checking, failing, tripping;
    uint32_t checked, failed, tripped; // How many entries have had their turn of each.
    struct table places;               // At which a step has been made to fail.
    struct care care;
    struct pairs pairs;
    const struct function **doers; // Those with an entry and a pair, which take turns.
    uint32_t doer_count, next_doer;
};

void oracles_close(struct oracles *oracles);
// Does what is due for the entries.
void oracles_attend(struct engine *engine);

#endif
