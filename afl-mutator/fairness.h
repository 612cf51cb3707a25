// Shares the time between slow calls and the rest. Left alone, one function of 100 ms would take
// nearly all of it. The harness adds up what such calls take, and once they have had their share,
// it ends programs at those that it cannot replay.
#ifndef AFL_MUTATOR_FAIRNESS_H
#define AFL_MUTATOR_FAIRNESS_H

#include "protocol/shared.h"
#include "runner/needs.h"

// It starts as `{needs, shared}`.
struct fairness {
    const struct needs *needs;
    struct shared *shared;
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

// Sets the limit for the next programs. Slow calls of a parent that has none get only what is left
// over. Says whether there is time for one.
bool fairness_limit(struct fairness *fairness, bool has_slow_parent);
// For a program that must run whole.
void fairness_lift(struct fairness *fairness);
// For slow calls in another harness.
void fairness_charge(struct fairness *fairness, double seconds);

#endif
