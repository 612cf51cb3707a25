// Finds the plain numbers that are true lengths, as a person writes them.
#ifndef PROG_REFINE_TIE_H
#define PROG_REFINE_TIE_H

#include "prog/slot.h"

// Makes each number among a call's arguments that is the length or size of an array beside it
// follow that array. The program means the same afterwards. False if there is none.
bool tie_lengths(struct prog *prog, const struct rules *rules, struct stmt *call);

#endif
