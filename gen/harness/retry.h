// Making the harness from as many thunks as will compile and link.
#ifndef GEN_HARNESS_RETRY_H
#define GEN_HARNESS_RETRY_H

#include "gen/harness/link.h"
#include "gen/header/model.h"

// Writes thunks.c and makes the harness. Functions that would break it move to the skipped list.
bool retry_make_harness(const struct link_job *job, struct model *model, struct error *error);

#endif
