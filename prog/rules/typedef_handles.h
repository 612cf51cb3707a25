// Guesses which typedefs of an integer or of a pointer to bytes are handles: those that a function
// named as a maker gives out, and that others take.
#ifndef PROG_RULES_TYPEDEF_HANDLES_H
#define PROG_RULES_TYPEDEF_HANDLES_H

#include "prog/rules/rule.h"

// Appends an alias for each place of such a type, and a $release where a name suggests one.
void typedef_handles_guess(const struct api *api, struct arena *arena, struct rule **rules,
                           uint32_t *count);

#endif
