// Puts each doubt about the caller to the test, and calls what survives a bug.
#ifndef TRIAGE_SUSPECTS_H
#define TRIAGE_SUSPECTS_H

#include "triage/blame.h"

// Judges the fault of the lab's base, which keeps the rules. Where a doubtful value turns out not
// to matter, the base becomes the program without it.
void suspects_question(struct lab *lab, struct judgement *judgement);

#endif
