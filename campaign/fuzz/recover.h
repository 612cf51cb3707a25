// Keeps a campaign's programs usable through kills, full disks and new versions of the library.
#ifndef CAMPAIGN_FUZZ_RECOVER_H
#define CAMPAIGN_FUZZ_RECOVER_H

#include "campaign/campaign.h"

// Before a build replaces `dir`/api.json with the file at `next`: keeps the old one, by which the
// programs that were made for it can still be read.
bool recover_keep_api(const char *dir, const char *next, struct error *error);

// Removes the temporary files of a callfuzz that was killed.
void recover_sweep(struct campaign *campaign);

// Repairs or sets aside each program that does not load, in the seeds and in the queues of the
// instances that are not running, and prints the counts. Those that were set aside before and now
// load again go to the queue of `instance`.
bool recover_programs(struct campaign *campaign, const char *instance, struct error *error);

#endif
