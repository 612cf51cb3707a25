#include "afl-mutator/pace.h"

#include "prog/technique.h"

#define COSTLY_SECONDS 60e-6

enum {
    LEAST_TIMEOUT_MS = 10,
    TIMEOUT_FACTOR = 4, // Times what the parent takes.
};

bool pace_is_costly(const struct entry *entry)
{
    return entry && entry->seconds > COSTLY_SECONDS && technique_is_on(TECHNIQUE_SNAPSHOTS);
}

// A time-out under an emulator can be dear, as a new process has all its code to translate.
uint32_t pace_timeout_ms(const struct screen *screen, const struct entry *entry)
{
    uint32_t least =
        runner_is_emulated(screen->learner->runner) ? LEARNER_PROBE_MS : LEAST_TIMEOUT_MS;
    double ms = entry ? 1000 * entry->seconds : 0;
    return least + (uint32_t)MIN_OF(TIMEOUT_FACTOR * ms, LONGEST_FIND_MS) / screen->slowdown;
}

uint32_t pace_limit_ms(double seconds)
{
    return LEARNER_TIMEOUT_MS + (uint32_t)MIN_OF(2000 * seconds, LONGEST_RUN_MS);
}
