// A second harness for a campaign, linked with a build of its library that counts lines.
#ifndef CAMPAIGN_COV_LINK_H
#define CAMPAIGN_COV_LINK_H

#include "campaign/campaign.h"

struct cov_build {
    struct words libraries; // The files whose code is counted.
    unsigned llvm_version;  // The major version of the Clang that compiled them; 0 if unknown.
};

// Links `folder`/harness from the campaign's thunks, and the request's libraries and flags.
// The result lasts as long as the campaign.
bool cov_link(struct campaign *campaign, const struct request *request, const char *folder,
              struct cov_build *build, struct error *error);

#endif
