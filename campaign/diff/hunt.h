// Finds, for each function, a small program that ends in a call of it which two builds make
// differently.
#ifndef CAMPAIGN_DIFF_HUNT_H
#define CAMPAIGN_DIFF_HUNT_H

#include "base/file.h"
#include "campaign/diff/builds.h"
#include "learn/learner.h"

struct trail {
    struct prog best;      // Empty unless the function differs.
    bool only_faults;      // That is all that has been seen to differ.
    uint32_t hangs;        // Of one build alone.
    struct word *programs; // Those that track it.
    uint32_t program_count;
};

// Set the first two, open the builds, and zero the rest.
struct hunt {
    struct learner *learner;
    const struct words *missing; // Functions that must not be called.
    struct builds builds;
    struct trail *trails; // By function.
    size_t compared;      // Programs.
};

void hunt_run(struct hunt *hunt, const struct file_list *inputs);
void hunt_close(struct hunt *hunt);

#endif
