// The ordinary heap misses a read just past a block or in a freed one. So each queue entry also
// runs on the exact heap, as does a sample of other programs, since such a read seldom adds
// coverage. Nor does a leak, so the sample is searched for those too. Each of the two has a share
// of the time.
#ifndef AFL_MUTATOR_AUDIT_H
#define AFL_MUTATOR_AUDIT_H

#include "afl-mutator/schedule.h"
#include "afl-mutator/share.h"
#include "learn/learner.h"

enum {
    AUDIT_KINDS = 1 << 16,
};

// It starts zeroed, but for `learner` and the API of `prog`.
struct audit {
    struct learner *learner;
    struct prog prog;
    const struct entry **entries;
    size_t entry_count;
    double now; // As of this turn.
    struct share checking, sampling;
    bool sampled[AUDIT_KINDS]; // By a hash of a program's target and what it allocated.
};

void audit_close(struct audit *audit);
void audit_note_entry(struct audit *audit, const struct entry *entry);
// Checks an entry, if that is due. A fault is examined, and kept for triage.
void audit_attend(struct audit *audit);
// Likewise for a program that tracks `function`, and was nothing new.
void audit_offer(struct audit *audit, struct word program, const struct function *function,
                 uint64_t allocated);

#endif
