// Taking in the programs that a person has put in a campaign's seeds folder.
#ifndef CAMPAIGN_FUZZ_NEW_SEEDS_H
#define CAMPAIGN_FUZZ_NEW_SEEDS_H

#include "base/file.h"
#include "campaign/campaign.h"

struct new_seeds {
    struct file_list files; // All valid and binary.
    size_t packed;          // How many were text.
    size_t fresh;           // How many the instance had not been given before.
};

// Leaves only valid binary programs in the seeds folder. Text is packed, and its original moves to
// seeds-text/. Anything else is named on standard error, and moves to seeds-rejected/.
bool new_seeds_sort(struct campaign *campaign, struct new_seeds *seeds, struct error *error);
// Puts the seeds that the instance has not had in its queue, and only then notes that it has had
// them. So afl-fuzz always resumes, and loses none if it is stopped while it takes them in.
bool new_seeds_deliver(struct campaign *campaign, const char *instance, struct new_seeds *seeds,
                       struct error *error);

#endif
