// The integers and strings that the library's own headers name.
#ifndef GEN_HEADER_CONSTANTS_H
#define GEN_HEADER_CONSTANTS_H

#include "gen/header/definitions.h"

// Adds the macros, then the enumerators of enums that `types` does not have, each in header order.
bool constants_add(const struct types *types, const struct definitions *definitions,
                   struct error *error);

#endif
