// What stands between the queue and a function. One obstacle may come of another, as a missing
// handle does of a maker that fails, so they form a chain that ends at the root.
#ifndef CAMPAIGN_WHY_OBSTACLE_H
#define CAMPAIGN_WHY_OBSTACLE_H

#include "campaign/why/inquiry.h"

enum obstacle_kind {
    OBSTACLE_NONE,
    OBSTACLE_SKIPPED,
    OBSTACLE_EXCLUDED, // Or private, or not tracked.
    OBSTACLE_CONTRADICTION,
    OBSTACLE_NO_MAKER,
    OBSTACLE_HANDLE,       // Its maker is the next in the chain.
    OBSTACLE_EARLIER_CALL, // Likewise, if that never works.
    OBSTACLE_RULE,
    OBSTACLE_VALUE,
    OBSTACLE_STATE,
    OBSTACLE_REFUSAL,
    OBSTACLE_NO_RETURN,
    OBSTACLE_TIME,
    OBSTACLE_KINDS,
};

extern const char *const obstacle_names[OBSTACLE_KINDS];

// It lasts as long as the campaign, and its texts are safe to print.
struct obstacle {
    enum obstacle_kind kind;
    const struct function *function;
    const char *reason; // A clause about the function.
    const char *handle; // The type of one that it lacks, or NULL.
    const char *advice; // A sentence, or NULL.
    const char *line;   // For user.rules, or NULL.
    struct obstacle *next;
};

struct obstacle *obstacle_find(struct inquiry *inquiry, const struct function *function);
struct obstacle *obstacle_root(struct obstacle *obstacle);
// Whether a learned rule has it used less, because it keeps faulting.
bool obstacle_is_avoided(const struct rules *rules, const struct function *function);

#endif
