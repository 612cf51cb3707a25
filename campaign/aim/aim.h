// `fuzz --changed`: which edges are those of changed code, and which programs run them.
#ifndef CAMPAIGN_AIM_AIM_H
#define CAMPAIGN_AIM_AIM_H

#include "base/table.h"
#include "campaign/campaign.h"

// A zeroed aim is at nothing. It lasts as long as the campaign.
struct aim {
    const char *edges;    // As in protocol/aim.h, or NULL.
    struct table closest; // The programs that come close, by their files' names.
};

// Says which functions have changed in the git work tree of `folder`, and tells the mutator.
bool aim_take(struct aim *aim, struct campaign *campaign, const char *folder, const char *revision,
              struct error *error);
// Replays as much of the queue as it can in this time, and says how much of it comes close.
void aim_survey(struct aim *aim, struct campaign *campaign, const struct file_list *queue,
                double seconds);
// Puts the closest first, and otherwise keeps the order.
void aim_order(const struct aim *aim, struct file_list *queue, struct arena *arena);

#endif
