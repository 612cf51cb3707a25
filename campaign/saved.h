// A campaign's saved faults, as triage takes them.
#ifndef CAMPAIGN_SAVED_H
#define CAMPAIGN_SAVED_H

#include "campaign/campaign.h"
#include "triage/archive.h"

// From the likeliest to be a bug down.
enum promise {
    PROMISE_CRASH,     // No rule explains it.
    PROMISE_DOUBTFUL,  // It is from before the pilot's end, or did not happen twice.
    PROMISE_COST,      // It ran out of time or memory.
    PROMISE_EXPLAINED, // The learner has examined it, and blamed a rule.
};

struct saved_fault {
    struct suspect suspect;
    enum promise promise;
    bool awaits_pilot; // Rules that are yet to be learned may explain it.
};

struct saved_faults {
    struct saved_fault *items; // By promise.
    size_t count;
};

// Those of AFL++ and of the learner, and the program of a finding whose finding.json is missing.
struct saved_faults saved_list(const struct campaign *campaign, struct arena *arena);
// The programs that the user names. A folder stands for those in it.
struct saved_faults saved_named(const struct words *names, struct arena *arena);
// Those of which the archive has no verdict, and the findings that this build has not been tried
// on.
struct unexamined_list saved_unexamined(const struct saved_faults *faults,
                                        const struct archive *archive, struct arena *arena);

#endif
