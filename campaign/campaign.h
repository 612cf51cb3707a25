// A campaign folder that `build` or `drivers` made, as the other verbs see it.
#ifndef CAMPAIGN_CAMPAIGN_H
#define CAMPAIGN_CAMPAIGN_H

#include "api/api.h"
#include "base/file.h"
#include "drivers/suite.h"
#include "gen/recipe.h"

struct rules;

struct campaign {
    struct arena arena; // Owns the paths, and may hold whatever else lives as long.
    const struct campaign_kind *kind;
    // It has one of these: the API of programs, or the tests that `drivers` was given.
    struct api *api;
    struct suite *suite;
    struct feedback feedback;
    bool is_foreign; // The library is for another architecture.
    // All absolute.
    const char *dir;
    const char *harness;
    const char *seeds;
    const char *out; // AFL++'s output folder, which may not exist yet.
};

// Checks that `dir` is a built campaign, and loads its API. On failure there is nothing to close.
bool campaign_open(struct campaign *campaign, const char *dir, bool takes_drivers,
                   struct error *error);
void campaign_close(struct campaign *campaign);
// The absolute path of any other part, such as "user.rules".
const char *campaign_path(struct campaign *campaign, const char *name);
// The paths of the queue and of the seeds.
bool campaign_list_inputs(struct campaign *campaign, struct file_list *inputs, struct error *error);
// For rules_free. They are NULL for a kind that has none.
bool campaign_load_rules(struct campaign *campaign, struct rules **rules, struct error *error);

// The folder of objects that go into every campaign: `runtime` beside this program, or
// ../lib/callfuzz from it. NULL on failure.
const char *campaign_find_runtime(struct arena *arena, struct error *error);

#endif
