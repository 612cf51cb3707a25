// Shares the time between programs that call slow functions and the rest. Left alone, one function
// of 100 ms would take nearly all of it.
#ifndef MUTATOR_FAIRNESS_H
#define MUTATOR_FAIRNESS_H

#include "learn/needs.h"

enum slowness {
    SLOWNESS_NONE,
    SLOWNESS_INHERITED, // Its parent is as slow.
    SLOWNESS_ADDED,
    SLOWNESSES,
};

// It starts as `{needs}`.
struct fairness {
    const struct needs *needs;
    uint32_t entries, slow_entries; // In the queue.
    double credit[SLOWNESSES];      // The seconds that such programs may take now.
    double since;                   // When the time was last shared out.
    enum slowness running;
};

// Whether a program's calls are known to be slow.
bool fairness_is_slow(const struct fairness *fairness, const struct prog *prog);
void fairness_note_entry(struct fairness *fairness, const struct prog *entry);
// Whether a child may run now. `parent` may be NULL. One that is `forced` only must not be too slow
// for any time. The time until fairness_settle is charged to the latest that was admitted.
bool fairness_admits(struct fairness *fairness, const struct prog *child, const struct prog *parent,
                     bool forced);
void fairness_settle(struct fairness *fairness);

#endif
