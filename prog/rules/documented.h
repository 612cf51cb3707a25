// The rules that the build found in the documentation.
#ifndef PROG_RULES_DOCUMENTED_H
#define PROG_RULES_DOCUMENTED_H

#include "prog/rules/rules.h"

// Adds each of them, unless a rule that is there says the same sort of thing of its place.
void documented_add(struct rules *rules);

#endif
