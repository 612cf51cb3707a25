// Whose fault is it? A fault is the library's only when every experiment that could show it to be
// the caller's has failed to.
#ifndef TRIAGE_PROGRAMS_VERDICT_H
#define TRIAGE_PROGRAMS_VERDICT_H

#include "triage/doubts/doubt.h"

// Judges a program by the rules as they are. False if it keeps them.
bool verdict_by_rules(struct prog *prog, const struct rules *rules, struct judgement *judgement);

// Shrinks the program, and judges it. It may become another that faults in the same place and is
// more clearly legal. A misuse that no rule forbade teaches the learner one where it can.
void verdict_reach(struct learner *learner, struct prog *prog, struct shared_fault *fault,
                   struct judgement *judgement);

#endif
