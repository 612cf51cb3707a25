// Why the queue does not reach a function: by the rules, or else by what a few trial calls do.
#ifndef CAMPAIGN_STATUS_UNREACHED_H
#define CAMPAIGN_STATUS_UNREACHED_H

#include "campaign/status/measure.h"

// Both are by function, and last as long as the campaign.
struct unreached {
    const char **reasons; // A clause that is safe to print; NULL for a function that is reached.
    bool *avoided;        // A learned rule has it used less, because it keeps faulting.
};

// `measured` is of the queue, which has `queued` programs.
bool unreached_find(struct campaign *campaign, size_t queued, const struct measurement *measured,
                    struct unreached *unreached, struct error *error);
// A rule that is learned late can leave a function with no program that keeps it, and afl-fuzz
// queues no other that covers the same. This gives a stopped instance a trial that returns for each
// such function, as time allows, and counts them in `measured` and `added`.
bool unreached_fill_queue(struct campaign *campaign, const char *instance,
                          struct measurement *measured, size_t *added, struct error *error);

#endif
