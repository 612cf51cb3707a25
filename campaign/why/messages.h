// What the library itself says of a call that failed.
#ifndef CAMPAIGN_WHY_MESSAGES_H
#define CAMPAIGN_WHY_MESSAGES_H

#include "campaign/why/inquiry.h"

// Appends a sentence for each of these: what the documentation says of the result, the text that
// one of the library's functions gives for the error, what the call printed or left in an argument,
// how it faulted, and the files that it looked for.
void messages_gather(struct inquiry *inquiry, const struct attempt *attempt,
                     struct words *sentences);

#endif
