// A second harness for a campaign, linked with a build of its library that counts lines.
#ifndef CAMPAIGN_COV_LINK_H
#define CAMPAIGN_COV_LINK_H

#include "campaign/campaign.h"
#include "cli/cli.h"

struct cov_build {
    struct words libraries; // The files whose code is counted.
    unsigned llvm_version;  // The major version of the Clang that compiled them; 0 if unknown.
};

// Links `folder`/harness from the campaign's thunks, the libraries of -l, and any flags after `--`.
// The result lasts as long as the campaign.
bool cov_link(struct campaign *campaign, const struct options *options, const char *folder,
              struct cov_build *build, struct error *error);

#endif
