#include "afl-mutator/fairness.h"

#include "base/clock.h"

#include <math.h>

// Slow calls get the share of the time that their programs have of the queue, within these bounds.
#define LEAST_SHARE 0.125
#define MOST_SHARE 0.5

enum {
    MOST_SAVED_MS = 1000,
    RESERVED_MS = 500, // For the children of slow parents.
    // A longer pause with no slow call was spent on learning, and earns nothing.
    LONGEST_QUICK_MS = 50,
};

bool fairness_is_slow(const struct fairness *fairness, const struct prog *prog)
{
    return needs_at_least(fairness->needs, prog).ms >= NEED_SLOW_MS;
}

bool fairness_has_slow_target(const struct fairness *fairness, const struct prog *prog)
{
    const struct stmt *target = fairness->needs->count ? prog_target(prog) : NULL;
    struct need need =
        target ? needs_find(fairness->needs, target->function->hash) : (struct need){0};
    return need.basis == NEED_PLAIN && need.cost.ms >= NEED_SLOW_MS;
}

void fairness_note_entry(struct fairness *fairness, const struct prog *entry)
{
    fairness->entries++;
    fairness->slow_entries += fairness_is_slow(fairness, entry);
}

bool fairness_is_too_slow(const struct fairness *fairness, const struct prog *prog)
{
    return fairness_is_slow(fairness, prog) &&
           needs_at_least(fairness->needs, prog).ms > needs_of_dearest(fairness->needs).ms;
}

uint64_t fairness_limit(struct fairness *fairness, uint64_t slow_ms, bool has_slow_parent)
{
    if (!fairness->needs->count)
        return 0;
    double now = clock_now(), spent_ms = (double)slow_ms;
    double share =
        fmin(fmax((double)fairness->slow_entries / MAX_OF(fairness->entries, 1), LEAST_SHARE),
             MOST_SHARE);
    double fuzzed_ms =
        fmin(1000 * (now - fairness->since), spent_ms - fairness->spent_ms + LONGEST_QUICK_MS);
    double earned_ms = fuzzed_ms * share;
    fairness->earned_ms = fmin(fairness->since > 0 ? fairness->earned_ms + earned_ms : INFINITY,
                               spent_ms + MOST_SAVED_MS);
    fairness->since = now;
    fairness->spent_ms = spent_ms;
    double limit_ms = fairness->earned_ms - (has_slow_parent ? 0 : RESERVED_MS);
    return (uint64_t)fmax(limit_ms, 1);
}

bool fairness_has_time(struct fairness *fairness, uint64_t slow_ms)
{
    return fairness_limit(fairness, slow_ms, true) > slow_ms;
}

void fairness_charge(struct fairness *fairness, double seconds)
{
    fairness->earned_ms -= 1000 * seconds;
}
