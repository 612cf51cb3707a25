// The first programs of a campaign, made without running anything.
#ifndef PROG_REFINE_SEEDS_H
#define PROG_REFINE_SEEDS_H

#include "api/api.h"

#define SEEDS_PILOT_PREFIX "pilot-"
#define SEEDS_PILOT_NAME                                                                           \
    SEEDS_PILOT_PREFIX "%.200s-%u" // With a function's name, and a count from 0.

// Writes `dir`/seeds/first-FUNCTION for each function, by the rules in `dir`. It removes those of
// functions that are gone, or that have a seed from the pilot.
bool seeds_write(struct api *api, const char *dir, struct error *error);
// Whether a file is named as `build` and the pilot name their seeds.
bool seeds_is_ours(const char *path);

#endif
