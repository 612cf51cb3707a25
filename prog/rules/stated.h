// The rules that the types of a C++ function state.
#ifndef PROG_RULES_STATED_H
#define PROG_RULES_STATED_H

#include "prog/rules/rule.h"

// Appends them to `*rules`, in the arena.
void stated_collect(const struct api *api, const struct function *function, struct arena *arena,
                    struct rule **rules, uint32_t *count);

#endif
