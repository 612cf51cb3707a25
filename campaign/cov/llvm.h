// From raw profiles to counts of lines and branches, through llvm-profdata and llvm-cov.
#ifndef CAMPAIGN_COV_LLVM_H
#define CAMPAIGN_COV_LLVM_H

#include "base/words.h"
#include "campaign/cov/counts.h"

struct cov_tools {
    const char *profdata, *cov;
};

// Finds the tools of one major version of LLVM, or for 0 whichever are installed.
bool cov_llvm_find(struct arena *arena, unsigned version, struct cov_tools *tools,
                   struct error *error);
// Merges the raw profiles in `folder` into the file `profile`.
bool cov_llvm_merge(const struct cov_tools *tools, const char *folder, const char *profile,
                    struct error *error);
// Counts the code of `libraries`, and of nothing else that the profile covers.
bool cov_llvm_report(struct arena *arena, const struct cov_tools *tools, const char *profile,
                     const struct words *libraries, struct cov_counts *counts, struct error *error);

#endif
