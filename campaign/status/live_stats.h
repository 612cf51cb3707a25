// The figures of a running campaign, cheap enough to be taken again and again.
#ifndef CAMPAIGN_STATUS_LIVE_STATS_H
#define CAMPAIGN_STATUS_LIVE_STATS_H

#include "campaign/afl/instance.h"
#include "campaign/campaign.h"

struct live_stats_instance {
    const char *name;
    struct pulse pulse;
    size_t queue;
};

// What carries over from one reading to the next. Set the campaign, and zero the rest.
struct stats_reader {
    struct campaign *campaign;
    struct table measured; // Paths in the queues.
    struct table replays;  // As the measurement keeps them.
    bool *reached;         // By function.
    struct arena arena;    // Of the latest stats.
};

struct live_stats {
    struct live_stats_instance *instances; // All in out/, whoever started them.
    size_t instance_count;
    double speed;
    size_t queue;
    uint32_t reached, function_total;
    size_t rules;       // Learned ones.
    size_t unexplained; // Faults that no rule explains, triaged or not.
    size_t findings, bugs;
};

void live_stats_close(struct stats_reader *reader);
// It lasts until the next. What cannot be read counts for nothing.
struct live_stats live_stats_take(struct stats_reader *reader);

#endif
