// Taking in the programs that a person has put in a campaign's seeds folder.
#ifndef CAMPAIGN_INTAKE_H
#define CAMPAIGN_INTAKE_H

#include "base/file.h"
#include "campaign/campaign.h"

struct intake {
    struct file_list seeds; // All valid and binary.
    size_t packed;          // How many were text.
    size_t fresh;           // How many the instance had not been given before.
};

// Leaves only valid binary programs in the seeds folder. Text is packed, and its original moves to
// seeds-text/. Anything else is named on standard error, and moves to seeds-rejected/.
bool intake_sort(struct campaign *campaign, struct intake *intake, struct error *error);
// Puts the seeds that the instance has not had in its queue, and only then notes that it has had
// them. So afl-fuzz always resumes, and loses none if it is stopped while it takes them in.
bool intake_deliver(struct campaign *campaign, const char *instance, struct intake *intake,
                    struct error *error);

#endif
