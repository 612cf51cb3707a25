// The attributes of a function's arguments, as the analysis settles them, and as they are saved.
#ifndef MINE_ATTRIBUTES_H
#define MINE_ATTRIBUTES_H

#include "mine/analysis.h"
#include "prog/api.h"

// Those of a function with a body, after analysis_run. Each array has one length at most.
struct facts attributes_of(struct analysis *analysis, LLVMValueRef function);

// Writes those of the API's functions.
bool attributes_save(struct analysis *analysis, const struct api *api, const char *path,
                     struct error *error);
// Takes in another library's, for calls of its functions.
bool attributes_load(struct analysis *analysis, const char *path, struct error *error);

#endif
