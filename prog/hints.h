// What the header says or suggests, as rules.
#ifndef PROG_HINTS_H
#define PROG_HINTS_H

#include "prog/rule.h"

// Appends to `*rules`, in the arena.
void hints_collect(const struct api *api, struct arena *arena, struct rule **rules,
                   uint32_t *count);

#endif
