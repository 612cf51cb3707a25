// The ways in which a caller can be to blame that no rule can put into words. Each is an
// experiment.
#ifndef TRIAGE_SUSPECTS_H
#define TRIAGE_SUSPECTS_H

#include "learn/lab.h"
#include "triage/verdict.h"

// Judges the fault of the lab's base, which keeps the rules. Where a doubtful value turns out not
// to matter, the base becomes the program without it.
void suspects_question(struct lab *lab, struct judgement *judgement);

// Sets the verdict and the reason, and gives true.
bool suspects_conclude(struct judgement *judgement, enum verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
