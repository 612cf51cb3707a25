// Runs triage on a campaign. A process of its own can be killed at any moment, whatever the library
// or the compiler is doing, and loses only the fault in hand.
#ifndef CAMPAIGN_TRIAGER_H
#define CAMPAIGN_TRIAGER_H

#include "campaign/campaign.h"
#include "triage/triage.h"

#include <sys/types.h>

// Takes as many of the faults as it can before `deadline`, a time of clock_now or 0 for none.
bool triager_run(struct campaign *campaign, const struct saved_faults *faults, double deadline,
                 struct triage_tally *tally, struct error *error);

// Starts a process of low priority that quietly takes new faults, and dies with this one. Those
// from before the pilot's end wait for that, but only for a third of `seconds`, the length of the
// campaign (0 for no limit). -1 if it cannot be started, which only leaves more for the end.
pid_t triager_start(struct campaign *campaign, double seconds);
// Ends it at once.
void triager_stop(pid_t pid);

#endif
