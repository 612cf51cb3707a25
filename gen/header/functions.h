// Choosing the functions to call, and saying why not for the others.
#ifndef GEN_HEADER_FUNCTIONS_H
#define GEN_HEADER_FUNCTIONS_H

#include "gen/header/model.h"
#include "gen/header/types.h"

// Fails when there would be nothing to fuzz, or no coverage of it.
bool functions_add(struct model *model, struct types *types, const struct request *request,
                   const struct libraries *libraries, struct error *error);
// The reason, if --only or --skip leaves this name out; else NULL.
const char *functions_left_out(const struct request *request, const char *name);

#endif
