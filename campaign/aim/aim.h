// `fuzz --changed`: which edges are those of changed code, and which programs run them.
#ifndef CAMPAIGN_AIM_AIM_H
#define CAMPAIGN_AIM_AIM_H

#include "base/table.h"
#include "campaign/aim/guards.h"
#include "campaign/campaign.h"

// A zeroed aim is at nothing. It lasts as long as the campaign.
struct aim {
    struct guards guards;
    struct table closest; // The programs that come close, by their files' names.
};

// Says which functions have changed since the revision.
bool aim_take(struct aim *aim, struct campaign *campaign, const struct changes *changes,
              const char *revision, struct error *error);
// If any has, tells the mutator. It then replays as much of the queue as it can in this time, and
// says how much of it comes close.
bool aim_survey(struct aim *aim, struct campaign *campaign, const struct file_list *queue,
                double seconds, struct error *error);
// Puts the closest first, and otherwise keeps the order.
void aim_order(const struct aim *aim, struct file_list *queue, struct arena *arena);

#endif
