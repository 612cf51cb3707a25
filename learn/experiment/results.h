// What the name of a result says of the call, where the result is of an enum.
#ifndef LEARN_EXPERIMENT_RESULTS_H
#define LEARN_EXPERIMENT_RESULTS_H

#include "api/api.h"

// Whether the result is an enumerator whose name says that the call worked, or that it failed.
bool results_name_success(const struct type *type, int64_t result);
bool results_name_failure(const struct type *type, int64_t result);

#endif
