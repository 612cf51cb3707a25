// Choosing what to call of a C++ library, and saying why not for the rest.
#ifndef GEN_CXX_INTERFACE_H
#define GEN_CXX_INTERFACE_H

#include "gen/header/layout.h"
#include "gen/header/model.h"
#include "gen/header/types.h"

// Fails when there would be nothing to fuzz, or no coverage of it.
bool interface_add(struct model *model, struct types *types, struct layout *layout,
                   const struct request *request, const struct libraries *libraries,
                   struct error *error);

#endif
