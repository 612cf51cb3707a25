// Function-like macros that call the library, as functions of the model.
#ifndef GEN_HEADER_MACROS_H
#define GEN_HEADER_MACROS_H

#include "gen/header/definitions.h"
#include "gen/header/model.h"

// Call it once the functions and the common types are in. A macro that cannot be typed is left out.
bool macros_add(struct model *model, const struct types *types,
                const struct definitions *definitions, const struct request *request,
                struct error *error);

#endif
