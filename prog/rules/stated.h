// The rules that the types of a C++ function state.
#ifndef PROG_RULES_STATED_H
#define PROG_RULES_STATED_H

#include "prog/rules/rule.h"

// By the id of a canonical class: whether some function deletes its objects.
const bool *stated_find_deletable(const struct api *api, struct arena *arena);
// Appends a function's rules to `*rules`, in the arena.
void stated_collect(const struct function *function, const bool *is_deletable, struct arena *arena,
                    struct rule **rules, uint32_t *count);

#endif
