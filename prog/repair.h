// Carries a program over from one version of a library's API to another.
#ifndef PROG_REPAIR_H
#define PROG_REPAIR_H

#include "prog/prog.h"
#include "prog/rules.h"

// Replaces `to`, whose API `rules` are for, with what still makes sense of `from`: the statements
// that do not are removed from `from`, with all that depend on them. The result keeps the rules.
// False if no call is left.
bool repair_program(struct prog *to, struct prog *from, const struct rules *rules);

#endif
