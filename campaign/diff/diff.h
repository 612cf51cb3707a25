// Replays the queue and the seeds on two builds, and finds a small program for each function that
// behaves differently.
#ifndef CAMPAIGN_DIFF_DIFF_H
#define CAMPAIGN_DIFF_DIFF_H

#include "campaign/campaign.h"

struct change {
    const char *function;
    const char *reason;
    const char *reproducer; // An absolute path.
};

// Set the first two, and zero the rest. It lasts as long as the campaign.
struct diff {
    struct campaign *campaign;
    struct request request; // Only its libraries and flags count.
    struct change *changes; // By name.
    uint32_t change_count;
    size_t compared;      // Programs.
    struct words missing; // Functions that the other build lacks, whose programs are left out.
};

// `dir` is the campaign's folder, as the user named it. The reproducers replace the last ones.
bool diff_run(struct diff *diff, const char *dir, struct error *error);

#endif
