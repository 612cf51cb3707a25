// Triage of a campaign, while it is fuzzed and at its end.
#ifndef CLI_TRIAGE_H
#define CLI_TRIAGE_H

#include "campaign/campaign.h"
#include "cli/cli.h"

#include <sys/types.h>

// Starts a process of low priority that quietly takes new faults, and dies with this one. Those
// from before the pilot's end wait for that, but only for a third of `seconds`, the length of the
// campaign (0 for no limit). -1 if it cannot be started, which only leaves more for the end.
pid_t triage_start(struct campaign *campaign, double seconds);
// Ends it at once.
void triage_stop(pid_t pid);

// Takes the faults that are left until `deadline`, a time of clock_now or 0 for none, and prints
// the bugs. With a fault unexamined, the status is never EXIT_DONE.
enum exit_status triage_campaign_until(struct campaign *campaign, const struct options *options,
                                       double deadline, struct error *error);

#endif
