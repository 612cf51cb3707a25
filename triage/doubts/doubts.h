// Puts each doubt about the caller to the test, and calls what survives a bug.
#ifndef TRIAGE_DOUBTS_DOUBTS_H
#define TRIAGE_DOUBTS_DOUBTS_H

#include "triage/doubts/doubt.h"

// Judges the fault of the experiment's base, which keeps the rules. Where a doubtful value turns
// out not to matter, the base becomes the program without it.
void doubts_question(struct experiment *experiment, struct judgement *judgement);

#endif
