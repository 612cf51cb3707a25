// The triage that ends a campaign.
#ifndef CLI_TRIAGE_H
#define CLI_TRIAGE_H

#include "campaign/campaign.h"
#include "cli/cli.h"

// Takes the faults that are left until `deadline`, a time of clock_now or 0 for none, and prints
// the bugs. With a fault unexamined, the status is never EXIT_DONE.
enum exit_status triage_campaign_until(struct campaign *campaign, const struct options *options,
                                       double deadline, struct error *error);

#endif
