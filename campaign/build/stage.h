// A build is made in a hidden folder inside the campaign's, and moved into place only when it is
// whole. So one that fails changes nothing.
#ifndef CAMPAIGN_BUILD_STAGE_H
#define CAMPAIGN_BUILD_STAGE_H

#include "base/error.h"
#include "base/memory.h"

struct stage {
    struct arena arena;
    const char *dir;    // The campaign folder, absolute.
    const char *folder; // Where to build; NULL until it is ours.
    int lock;
    bool made_dir;
};

// Makes `dir` if it is missing, and refuses one that holds anything but a campaign, or is in use.
// The stage must be closed whatever the outcome.
bool stage_open(struct stage *stage, const char *dir, struct error *error);
// Replaces the campaign's built parts with those of the stage: `folders`, which may be missing or
// be files, then `files`, then build.json. The names have spaces between them.
bool stage_install(struct stage *stage, const char *folders, const char *files,
                   struct error *error);
// Removes the stage, and the campaign folder if it was made for nothing.
void stage_close(struct stage *stage);
// Makes the campaign's folder, and gives its real path. False if it holds something else.
bool stage_claim(struct arena *arena, const char *dir, const char **real, struct error *error);

#endif
