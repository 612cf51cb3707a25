// The lines of C and C++ that git says have changed.
#ifndef CAMPAIGN_AIM_CHANGES_H
#define CAMPAIGN_AIM_CHANGES_H

#include "base/error.h"
#include "base/memory.h"

#include <stdint.h>

struct change {
    const char *file; // Its real path.
    uint32_t first, last;
};

struct changes {
    struct change *items;
    size_t count;
};

// Compares the work tree that `folder` is in, committed or not, with the revision. What is new in
// the campaign folder `dir` does not count.
bool changes_find(struct arena *arena, const char *folder, const char *revision, const char *dir,
                  struct changes *changes, struct error *error);

#endif
