// Runs a program so that its fault is beyond doubt, and shrinks it while that stays the same.
#ifndef TRIAGE_REPLAY_H
#define TRIAGE_REPLAY_H

#include "learn/learner.h"

// Runs it in a fresh process, with the exact heap. False if it does not fault. Unless `patient`, a
// slow program counts as a hang. Later runs of the learner use the exact heap if this fault needs
// it.
bool replay_fault(struct learner *learner, struct prog *prog, bool patient,
                  struct shared_fault *fault);

// Replaces a faulting program by the smallest that is found to fault in the same place, within
// about `seconds`, and `fault` by that one's. One that keeps the rules goes on keeping them.
void replay_shrink(struct learner *learner, struct prog *prog, struct shared_fault *fault,
                   double seconds);

#endif
