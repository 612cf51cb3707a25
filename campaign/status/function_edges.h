// How many of the library's edges the tracked calls of each function have covered, with all that
// they call. It needs no source, and so works with every back end.
#ifndef CAMPAIGN_STATUS_FUNCTION_EDGES_H
#define CAMPAIGN_STATUS_FUNCTION_EDGES_H

#include "campaign/campaign.h"

// Replays the programs. The result is by function, and lasts as long as the campaign. NULL on
// failure.
const uint32_t *function_edges_count(struct campaign *campaign, const struct file_list *programs,
                                     struct error *error);

#endif
