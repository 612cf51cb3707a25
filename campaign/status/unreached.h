// Why the queue does not reach each function, and which obstacles hold up the most.
#ifndef CAMPAIGN_STATUS_UNREACHED_H
#define CAMPAIGN_STATUS_UNREACHED_H

#include "campaign/status/measure.h"
#include "campaign/why/obstacle.h"

// The root of some functions' obstacles.
struct blockage {
    const struct obstacle *root;
    struct words blocked; // Their names.
};

// It lasts as long as the campaign.
struct unreached {
    // By function, a clause that is safe to print. NULL if it is reached, or only supplies.
    const char **reasons;
    bool *avoided; // By function: a learned rule has it used less, because it keeps faulting.

    struct blockage *blockages; // The few that block the most, in that order.
    uint32_t blockage_count;
};

// `measured` is of the queue.
bool unreached_find(struct campaign *campaign, const struct file_list *queue,
                    const struct measurement *measured, struct unreached *unreached,
                    struct error *error);
// A rule that is learned late can leave a function with no program that keeps it, and afl-fuzz
// queues no other that covers the same. This gives a stopped instance a trial that works for each
// such function, as time allows, and counts them in `measured` and `added`.
bool unreached_fill_queue(struct campaign *campaign, const char *instance,
                          const struct file_list *queue, struct measurement *measured,
                          size_t *added, struct error *error);
// The function that a blockage is at; or where no function makes a handle, its type.
const char *unreached_name(const struct blockage *blockage);

#endif
