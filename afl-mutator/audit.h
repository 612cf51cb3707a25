// The ordinary heap misses a read just past a block or in a freed one. So each queue entry also
// runs on the exact heap, as does a sample of other programs, since such a read seldom adds
// coverage. Each of the two has a share of the time.
#ifndef AFL_MUTATOR_AUDIT_H
#define AFL_MUTATOR_AUDIT_H

#include "learn/learner.h"

enum {
    AUDIT_KINDS = 1 << 16,
};

// It starts zeroed, but for `learner` and the API of `prog`.
struct audit {
    struct learner *learner;
    struct prog prog;
    struct waiting *entries;
    size_t entry_count;
    double entries_from, samples_from; // When each has paid for the time that it took.
    bool sampled[AUDIT_KINDS];         // By a hash of a program's target and what it allocated.
};

void audit_close(struct audit *audit);
void audit_note_entry(struct audit *audit, const struct prog *entry, bool has_new_code);
// Does what is due. `latest` is the program that afl-fuzz has just run, with the result `run`, or
// NULL. A fault is examined, and kept for triage.
void audit_attend(struct audit *audit, const struct prog *latest, const struct shared_run *run);

#endif
