// Holds some work to a share of the time. What it leaves unused is saved up for a while.
#ifndef AFL_MUTATOR_SHARE_H
#define AFL_MUTATOR_SHARE_H

#include "base/clock.h"

#include <math.h>
#include <stdbool.h>

#define SHARE_SAVED_SECONDS 4.0

// A zeroed share is open.
struct share {
    double paid; // When the work so far will have been paid for.
};

static inline bool share_is_open(const struct share *share, double now)
{
    return now >= share->paid;
}

// For work that began at `start`, and has just ended.
static inline void share_pay(struct share *share, double start, double part)
{
    share->paid = fmax(share->paid, start - SHARE_SAVED_SECONDS) + (clock_now() - start) / part;
}

#endif
