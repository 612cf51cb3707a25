// What a call's result says of whether it worked.
#ifndef LEARN_EXPERIMENT_RESULTS_H
#define LEARN_EXPERIMENT_RESULTS_H

#include "prog/prog.h"
#include "prog/rules/rules.h"
#include "protocol/shared.h"

// The first result of a call in an observed run; NULL if it did not return.
const struct shared_event *results_event(const struct shared_run *run, const struct stmt *call);

// Whether a call of an observed run is known to have failed: by its $success rules, by the name or
// the sign of its result, by errno, by a NULL for a new handle, or by the library's convention for
// calls that make or set up objects. False where nothing tells.
bool results_call_failed(const struct rules *rules, const struct shared_run *run,
                         const struct stmt *call);

// Whether the result is an enumerator whose name says that the call worked, or that it failed.
bool results_name_success(const struct type *type, int64_t result);
bool results_name_failure(const struct type *type, int64_t result);

#endif
