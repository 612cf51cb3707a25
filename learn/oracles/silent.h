// Looks for what a program does wrong without a crash: leaks, and uses of uninitialised memory.
#ifndef LEARN_ORACLES_SILENT_H
#define LEARN_ORACLES_SILENT_H

#include "learn/learner.h"

// The program must keep the rules, and is changed. A fault is kept for triage.
void silent_check(struct learner *learner, struct prog *prog);

#endif
