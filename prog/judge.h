// What counts as having reached a function.
#ifndef PROG_JUDGE_H
#define PROG_JUDGE_H

#include "prog/prog.h"
#include "prog/rules.h"

// Whether a program keeps the rules, and neither forges nor edits what the library owns.
bool judge_keeps_rules(struct prog *prog, const struct rules *rules);
// Whether a call of the program is given NULL for a handle or a struct that it works on.
bool judge_passes_null_handle(struct prog *prog, const struct rules *rules, struct stmt *call);

#endif
