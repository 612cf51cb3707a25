// What counts as having reached a function.
#ifndef PROG_REFINE_REACHED_H
#define PROG_REFINE_REACHED_H

#include "prog/prog.h"
#include "prog/rules/rules.h"

// Whether a program keeps the rules, and neither forges nor edits what the library owns.
bool reached_keeps_rules(struct prog *prog, const struct rules *rules);
// Whether a call of the program is given NULL for a handle or a struct that it works on.
bool reached_passes_null_handle(struct prog *prog, const struct rules *rules, struct stmt *call);

#endif
