// What the header says or suggests, as rules.
#ifndef PROG_HINTS_H
#define PROG_HINTS_H

#include "prog/rule.h"

// Sets `*rules` to an array in the arena.
void hints_collect(const struct api *api, struct arena *arena, struct rule **rules,
                   uint32_t *count);

#endif
