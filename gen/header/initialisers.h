// Macros that stand for a struct's initialiser in braces, as functions of the model.
#ifndef GEN_HEADER_INITIALISERS_H
#define GEN_HEADER_INITIALISERS_H

#include "gen/header/definitions.h"
#include "gen/recipe.h"

// Call it once the functions and all types are in. A macro whose struct is in doubt is left out.
bool initialisers_add(const struct types *types, const struct definitions *definitions,
                      const struct request *request, struct error *error);

#endif
