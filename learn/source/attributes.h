// The attributes of a function's arguments, as the analysis settles them, and as they are saved.
#ifndef LEARN_SOURCE_ATTRIBUTES_H
#define LEARN_SOURCE_ATTRIBUTES_H

#include "api/api.h"
#include "learn/source/analysis.h"

// Those of a function with a body, after analysis_run. Each array has one length at most.
struct facts attributes_of(struct analysis *analysis, LLVMValueRef function);

// Writes those of the API's functions.
bool attributes_save(struct analysis *analysis, const struct api *api, const char *path,
                     struct error *error);
// Takes in another library's, for calls of its functions.
bool attributes_load(struct analysis *analysis, const char *path, struct error *error);

#endif
