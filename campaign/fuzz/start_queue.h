// Deciding which programs afl-fuzz starts with. The others wait in the backlog.
#ifndef CAMPAIGN_FUZZ_START_QUEUE_H
#define CAMPAIGN_FUZZ_START_QUEUE_H

#include "campaign/aim/aim.h"

// Cuts the queue of each stopped instance down to what afl-fuzz can take in within about `seconds`.
// `*waiting` gets how many of the first instance's programs are left to the mutator.
bool start_queue_cut(struct campaign *campaign, const struct words *instances,
                     const struct aim *aim, double seconds, size_t *waiting, struct error *error);

#endif
