// Guesses which integer typedefs are handles: those that a function named as a maker gives out, and
// that others take.
#ifndef PROG_RULES_INTEGER_HANDLES_H
#define PROG_RULES_INTEGER_HANDLES_H

#include "prog/rules/rule.h"

// Appends an alias for each place of such a type, and a $release where a name suggests one.
void integer_handles_guess(const struct api *api, struct arena *arena, struct rule **rules,
                           uint32_t *count);

#endif
