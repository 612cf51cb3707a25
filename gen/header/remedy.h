// For a header that does not compile as it is: finds what it needs from what the compiler says.
#ifndef GEN_HEADER_REMEDY_H
#define GEN_HEADER_REMEDY_H

#include "gen/libraries.h"
#include "gen/recipe.h"

// Adds to the recipe's `compile_flags` and `includes`, and to `flags`, until the headers compile.
// Gives what it added, for the user; or NULL, with nothing changed. `lead` gets the count of the
// headers that it put first.
const char *remedy_find(struct recipe *recipe, struct words *flags,
                        const struct libraries *libraries, size_t *lead);

#endif
