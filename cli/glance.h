// The figures of a running campaign, cheap enough to be taken again and again.
#ifndef CLI_GLANCE_H
#define CLI_GLANCE_H

#include "cli/campaign.h"
#include "cli/instance.h"

struct glance_instance {
    const char *name;
    struct pulse pulse;
    size_t queue;
};

// What carries over from one glance to the next.
struct glancer {
    const struct campaign *campaign;
    struct table surveyed; // Paths in the queues.
    struct table replays;  // As the survey keeps them.
    bool *reached;         // By function.
    struct arena arena;    // Of the latest glance.
};

struct glance {
    struct glance_instance *instances; // All in out/, whoever started them.
    size_t instance_count;
    double speed;
    size_t queue;
    uint32_t reached, function_total; // The total is 0 for drivers, which have no rules either.
    size_t rules;                     // Learned ones.
    size_t unexplained;               // Faults that no rule explains, triaged or not.
    size_t findings, bugs;
};

void glance_open(struct glancer *glancer, const struct campaign *campaign);
void glance_close(struct glancer *glancer);
// It lasts until the next. What cannot be read counts for nothing.
struct glance glance_take(struct glancer *glancer);

#endif
