// Finds the edges of changed code in a binary that AFL++ has instrumented. Each edge loads a guard
// of its own, and the line table says which line that instruction is for.
#ifndef CAMPAIGN_AIM_GUARDS_H
#define CAMPAIGN_AIM_GUARDS_H

#include "base/words.h"
#include "campaign/aim/changes.h"

struct guards {
    struct arena *arena;
    const struct changes *changes;
    // These are added to by each binary, in the order in which the harness numbers them.
    uint8_t *closeness; // An `enum closeness` for each guard.
    size_t count;
    struct words functions; // Those that have changed.
    bool has_lines;         // A binary with guards has a line table too.
};

void guards_add(struct guards *guards, const char *path);

#endif
