// From the user's options to the names and flags that the tools are given.
#ifndef GEN_REQUEST_H
#define GEN_REQUEST_H

#include "gen/recipe.h"

// Replaces each list and string with one whose paths are absolute. Names stay names.
void request_make_absolute(struct arena *arena, struct request *request);

// Checks `recipe->request`, asks pkg-config about its packages, and fills in `includes`,
// `compile_flags` and `link_flags`. `libraries` gets the paths and names to test.
bool request_resolve(struct recipe *recipe, struct words *libraries, struct error *error);

#endif
