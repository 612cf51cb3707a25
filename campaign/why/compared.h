// What a call compared and found unequal. A tracer may know only the constant of a comparison.
#ifndef CAMPAIGN_WHY_COMPARED_H
#define CAMPAIGN_WHY_COMPARED_H

#include "campaign/why/inquiry.h"

// The latest first, as a call that refuses does so soon after the comparison that it goes by.
struct compared {
    struct comparison *items;
    uint32_t count;
};

// Runs an attempt again. Where the program holds one side of a comparison, that side comes second.
struct compared compared_in(struct inquiry *inquiry, const struct attempt *attempt);
// The number on one side, with its sign.
int64_t compared_number(const struct comparison *comparison, unsigned side);
// Appends a few sentences about them.
void compared_describe(struct inquiry *inquiry, struct compared compared, struct words *sentences);

#endif
