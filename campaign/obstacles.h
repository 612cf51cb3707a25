// Why the queue does not reach a function: by the rules, or else by what a few trial calls do.
#ifndef CAMPAIGN_OBSTACLES_H
#define CAMPAIGN_OBSTACLES_H

#include "campaign/survey.h"

// Both are by function, and last as long as the campaign.
struct obstacles {
    const char **reasons; // A clause that is safe to print; NULL for a function that is reached.
    bool *avoided;        // A learned rule has it used less, because it keeps faulting.
};

// `survey` is of the queue, which has `queued` programs.
bool obstacles_find(struct campaign *campaign, size_t queued, const struct survey *survey,
                    struct obstacles *obstacles, struct error *error);
// A rule that is learned late can leave a function with no program that keeps it, and afl-fuzz
// queues no other that covers the same. This gives a stopped instance a trial that returns for each
// such function, as time allows, and counts them in `survey` and `added`.
bool obstacles_fill_queue(struct campaign *campaign, const char *instance, struct survey *survey,
                          size_t *added, struct error *error);

#endif
