// Shares the time between slow calls and the rest. Left alone, one function of 100 ms would take
// nearly all of it. The harness adds up what such calls take, and once they have had their share,
// it ends programs at those that it cannot replay.
#ifndef AFL_MUTATOR_FAIRNESS_H
#define AFL_MUTATOR_FAIRNESS_H

#include "runner/needs.h"

// It starts as `{needs}`.
struct fairness {
    const struct needs *needs;
    uint32_t entries, slow_entries; // In the queue.
    double earned_ms;               // What slow calls may have taken by now.
    double spent_ms;                // What they had taken.
    double since;                   // When that was worked out; 0 before the first time.
};

bool fairness_is_slow(const struct fairness *fairness, const struct prog *prog);
// Whether the tracked call itself is, which no change to its arguments gets past for free.
bool fairness_has_slow_target(const struct fairness *fairness, const struct prog *prog);
void fairness_note_entry(struct fairness *fairness, const struct prog *entry);
// Whether a program makes more slow calls than afl-fuzz would wait for.
bool fairness_is_too_slow(const struct fairness *fairness, const struct prog *prog);

// The limit for the next programs, given what slow calls have taken; 0 for none. Those of a parent
// that has none get only what is left over.
uint64_t fairness_limit(struct fairness *fairness, uint64_t slow_ms, bool has_slow_parent);
// Whether there is time for a slow parent's call.
bool fairness_has_time(struct fairness *fairness, uint64_t slow_ms);
// For slow calls in another harness.
void fairness_charge(struct fairness *fairness, double seconds);

#endif
