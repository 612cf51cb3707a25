// The work of `why`: follows one function's obstacles to their root, and looks closely at that.
#ifndef CAMPAIGN_WHY_WHY_H
#define CAMPAIGN_WHY_WHY_H

#include "campaign/why/obstacle.h"

// It lasts as long as the campaign, and its texts are safe to print.
struct why {
    bool is_reached;
    struct obstacle *chain;
    // The last function of the chain for which there is a program; NULL if there is none. The rest
    // is about it.
    const struct function *subject;
    struct words evidence; // Sentences.
    const char *program;   // The best so far, as text.
};

// Takes a few seconds at most.
bool why_find(struct campaign *campaign, const struct function *function, struct why *why,
              struct error *error);

#endif
