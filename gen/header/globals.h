// The library's global objects, as functions of the model that give them.
#ifndef GEN_HEADER_GLOBALS_H
#define GEN_HEADER_GLOBALS_H

#include "gen/header/types.h"
#include "gen/libraries.h"
#include "gen/recipe.h"

// Call it once the functions are in. Only what some function could be given is added.
void globals_add(struct types *types, const struct request *request,
                 const struct libraries *libraries);

#endif
