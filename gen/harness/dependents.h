// Finds the functions of an object file that need a symbol which nothing defines, however
// indirectly. The linker names only the one that refers to it.
#ifndef GEN_HARNESS_DEPENDENTS_H
#define GEN_HARNESS_DEPENDENTS_H

#include "base/words.h"

// The object must have a section for each function. Gives pairs: the symbol of a function, and then
// one of `missing` that it needs.
struct words dependents_find(struct arena *arena, const char *object, const struct words *missing);

#endif
