// What the header says or suggests, as rules.
#ifndef PROG_RULES_HINTS_H
#define PROG_RULES_HINTS_H

#include "prog/rules/rule.h"

// An array in the arena.
struct rule *hints_collect(struct api *api, struct arena *arena, uint32_t *count);
// Whether it gives an integer, and is named as giving a size.
bool hints_gives_size(const struct function *function);
// Whether it is named and typed as one that sets up its first argument, and returns a status.
bool hints_opens(const struct function *function);
// Whether a parameter or a field is named or typed like a length, or has no name.
bool hints_may_be_size(const char *name, const struct type *type);

#endif
