// Ends a program with calls that bring out what its earlier ones have done.
#ifndef LEARN_ORACLES_ENDING_H
#define LEARN_ORACLES_ENDING_H

#include "prog/generate/generate.h"
#include "protocol/shared.h"

// Each leaves a program that keeps the rules as it is, or longer and keeping them still.

// Releases what it owns. `run` is its observed run, which tells what was never made.
void ending_release(struct prog *prog, const struct rules *rules, const struct shared_run *run);
// Makes its tracked call again, if it may.
bool ending_repeat(struct prog *prog, const struct rules *rules);
// Asks some questions about the objects of its tracked call. False if there are none to ask, and
// then the program is of no further use.
bool ending_ask(struct generator *generator);

#endif
