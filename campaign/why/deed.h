// Says in words what a call did.
#ifndef CAMPAIGN_WHY_DEED_H
#define CAMPAIGN_WHY_DEED_H

#include "learn/experiment/results.h"

// For an observed run: a phrase in the past tense, such as "returned FOO_EINVAL (-2)".
const char *deed_describe(struct arena *arena, const struct rules *rules, struct prog *prog,
                          const struct shared_run *run, struct stmt *call);
// "path ($1)", or "$1" if the header gives no name.
const char *deed_name_argument(struct arena *arena, const struct function *function,
                               uint32_t argument);

#endif
