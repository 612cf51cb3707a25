// A campaign's saved faults, as triage takes them.
#ifndef CAMPAIGN_SAVED_H
#define CAMPAIGN_SAVED_H

#include "campaign/campaign.h"
#include "triage/triage.h"

// Those of AFL++ and of the learner, and the program of a finding whose finding.json is missing.
// The likeliest to be bugs come first.
struct saved_faults saved_list(const struct campaign *campaign, struct arena *arena);
// The programs that the user names. A folder stands for those in it.
struct saved_faults saved_named(const struct words *names, struct arena *arena);
// Those of which the archive has no verdict, and the findings that this build has not been tried
// on.
struct unexamined_list saved_unexamined(const struct saved_faults *faults,
                                        const struct archive *archive, struct arena *arena);

#endif
