// The end of a run of `fuzz`: what it has reached, and whether it really looked.
#ifndef CAMPAIGN_FUZZ_SUMMARY_H
#define CAMPAIGN_FUZZ_SUMMARY_H

#include "campaign/campaign.h"
#include "campaign/status/measure.h"
#include "protocol/effort.h"

struct summary {
    struct effort effort;        // Of this run, over all its instances.
    struct measurement measured; // Of the queue. Zeroed for drivers.
    uint64_t executions;         // Since the campaign began.
    size_t queued;
};

// Takes a few seconds at most, whatever the queue's length. The instances must have stopped.
// `replays` is as for measure_programs.
bool summary_print(struct campaign *campaign, const struct words *instances, struct table *replays,
                   struct summary *summary, struct error *error);
// False, with the cause and the remedy, for a run that cannot have found anything. With
// `is_counted`, the user has said how many programs to run, and few are no fault.
bool summary_check(const struct campaign *campaign, const struct summary *summary, bool is_counted,
                   struct error *error);

#endif
