// The first programs of a campaign, made without running anything.
#ifndef PROG_SEEDS_H
#define PROG_SEEDS_H

#include "prog/api.h"

// Writes `dir`/seeds/first-FUNCTION for each function, by the rules in `dir`, and removes those of
// functions that are gone.
bool seeds_write(struct api *api, const char *dir, struct error *error);

#endif
