#include "afl-mutator/fairness.h"

#include "base/clock.h"

#include <math.h>

// Slow programs get the share of the time that they have of the queue, within these bounds.
#define LEAST_SHARE 0.125
#define MOST_SHARE 0.875
// Of that, those that add a slow call get this part. Most only repeat what the queue has.
#define ADDED_PART 0.2
#define MOST_CREDIT_SECONDS 5.0

enum {
    SLOW_MS = 10,
};

bool fairness_is_slow(const struct fairness *fairness, const struct prog *prog)
{
    return needs_at_least(fairness->needs, prog).ms >= SLOW_MS;
}

void fairness_note_entry(struct fairness *fairness, const struct prog *entry)
{
    fairness->entries++;
    fairness->slow_entries += fairness_is_slow(fairness, entry);
}

bool fairness_admits(struct fairness *fairness, const struct prog *child, const struct prog *parent,
                     bool forced)
{
    uint32_t ms = needs_at_least(fairness->needs, child).ms;
    uint32_t inherited = parent ? needs_at_least(fairness->needs, parent).ms : 0;
    enum slowness slowness = ms < SLOW_MS               ? SLOWNESS_NONE
                             : ms < inherited + SLOW_MS ? SLOWNESS_INHERITED
                                                        : SLOWNESS_ADDED;
    if (slowness == SLOWNESS_ADDED && ms > needs_of_dearest(fairness->needs).ms)
        return false;
    if (slowness != SLOWNESS_NONE && !forced && fairness->credit[slowness] < 0)
        return false;
    fairness->running = slowness;
    return true;
}

static void add_credit(double *credit, double seconds)
{
    *credit = fmin(*credit + seconds, MOST_CREDIT_SECONDS);
}

void fairness_settle(struct fairness *fairness)
{
    if (!fairness->needs->count)
        return;
    double now = clock_now(), seconds = fairness->since > 0 ? now - fairness->since : 0;
    double share = (double)fairness->slow_entries / MAX_OF(fairness->entries, 1);
    double earned = seconds * fmin(fmax(share, LEAST_SHARE), MOST_SHARE);
    if (fairness->running != SLOWNESS_NONE)
        fairness->credit[fairness->running] -= seconds;
    add_credit(&fairness->credit[SLOWNESS_INHERITED], earned * (1 - ADDED_PART));
    add_credit(&fairness->credit[SLOWNESS_ADDED], earned * ADDED_PART);
    fairness->running = SLOWNESS_NONE;
    fairness->since = now;
}
