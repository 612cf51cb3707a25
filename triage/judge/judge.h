// Judges a fault that no rule explains, by the smallest difference from a program that works.
//
// First come the questions that can blame the caller: where each value came from, which odd values
// the fault needs, what happened to its objects, and whether the library was told each size. Then
// a working neighbour is sought, from the most telling difference to the least: other bytes, fewer
// repeats, another number, other objects.
#ifndef TRIAGE_JUDGE_JUDGE_H
#define TRIAGE_JUDGE_JUDGE_H

#include "learn/experiment/experiment.h"
#include "triage/grounds.h"

// The experiment's base may become another program that faults alike with plainer values. The
// texts live in `arena`.
struct grounds judge_fault(struct experiment *experiment, struct arena *arena);

#endif
