// A source tree that a campaign builds for itself. `project.json` in the campaign says which, and
// how. All that is built lies in the campaign's folder `project/`, which may be deleted.
#ifndef PROJECT_PROJECT_H
#define PROJECT_PROJECT_H

#include "gen/recipe.h"
#include "project/tree.h"

#define PROJECT_FILE "project.json"
#define PROJECT_FOLDER "project"

struct project {
    struct arena *arena;
    const char *folder, *dir; // Its own and the campaign's: absolute, and with no link in them.
    struct words configure;
    struct request given; // What the user has added to that which the project installs.
    const char *system;   // That has built it, or NULL.
    const char *studied;  // The tree's hash when its source and tests were learned from, or NULL.

    // These are not stored.
    const char *runtime;
    struct tree tree;
};

bool project_is_of(const char *dir);
// Fills in what is stored. `arena` must be set.
bool project_load(struct project *project, const char *dir, struct error *error);
bool project_save(const struct project *project, struct error *error);
// The campaign in `dir` is no longer a project's.
void project_forget(const char *dir);
// The path of something in the campaign's `project/`.
const char *project_path(const struct project *project, const char *name);

#endif
