// What a campaign's queue reaches, as `status` and `report` show it.
#ifndef CAMPAIGN_STATUS_STATUS_H
#define CAMPAIGN_STATUS_STATUS_H

#include "campaign/status/unreached.h"

// Each kind of campaign fills in its own part, which lasts as long as the campaign.
struct status {
    struct measurement queue, seeds;
    struct unreached unreached;

    uint32_t *inputs; // By test: how many of the queue are its drivers'.
    size_t tests_reached;
};

#endif
