// Links a second harness, with another build of the library. The campaign's own thunks are compiled
// again, so both harnesses take the same programs.
#ifndef CAMPAIGN_RELINK_H
#define CAMPAIGN_RELINK_H

#include "campaign/campaign.h"
#include "gen/harness/link.h"

// It starts zeroed, and must be closed whatever the outcome.
struct relink {
    struct recipe recipe;
    struct compiler compiler;
    struct libraries libraries;
    struct link_job job;
    struct words missing; // The campaign's functions that this build lacks, and so does not link.
};

// Finds the libraries. Of the request, only they and the flags count. The harness goes in `folder`.
bool relink_open(struct relink *relink, struct campaign *campaign, const struct request *request,
                 const char *folder, struct error *error);
// `messages` are the linker's.
bool relink_link(struct relink *relink, const char **messages, struct error *error);
void relink_close(struct relink *relink);

#endif
