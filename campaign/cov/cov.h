// Replays the queue and the seeds on a coverage build, and counts its lines and branches.
#ifndef CAMPAIGN_COV_COV_H
#define CAMPAIGN_COV_COV_H

#include "campaign/campaign.h"
#include "campaign/cov/llvm.h"

#define PROFILE_NAME "coverage.profdata"

enum fate {
    FATE_COUNTED,
    FATE_BREAKS_RULES,
    FATE_FAULTS,
    FATE_INVALID, // Not a program of this API.
    FATES,
};

// Set the first two, and zero the rest. It lasts as long as the campaign.
struct cov {
    struct campaign *campaign;
    struct request request; // Only its libraries and flags count.
    const char *folder;     // Where the second harness is, while it is measured.
    struct rules *rules;    // Likewise.
    struct words libraries; // The files whose code is counted.
    unsigned llvm_version;  // The major version of the Clang that compiled them; 0 if unknown.
    struct cov_tools tools;
    size_t fates[FATES];
    struct cov_counts counts;
};

// `dir` is the campaign's folder, as the user named it.
bool cov_measure(struct cov *cov, const char *dir, struct error *error);
const char *cov_describe_fates(struct cov *cov);
// The path of a file in `folder`.
const char *cov_path(struct cov *cov, const char *name);

#endif
