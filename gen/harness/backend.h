// Choosing what will record a library's coverage, and the compiler that goes with it.
#ifndef GEN_HARNESS_BACKEND_H
#define GEN_HARNESS_BACKEND_H

#include "gen/libraries.h"
#include "gen/recipe.h"

// Sets the recipe's `backend`, `why_backend` and `target`. It may replace the default compiler.
bool backend_choose(struct recipe *recipe, const struct libraries *libraries,
                    struct compiler *compiler, struct error *error);
// The path of qemu-user for the recipe's processor, or NULL.
const char *backend_find_qemu(struct arena *arena, const struct recipe *recipe);

#endif
