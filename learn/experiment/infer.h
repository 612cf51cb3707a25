// From a fault to the rule that its program broke, by experiment (Hopper, 3.4.1).
#ifndef LEARN_EXPERIMENT_INFER_H
#define LEARN_EXPERIMENT_INFER_H

#include "learn/experiment/experiment.h"

// Looks for a rule that explains the fault of the experiment's base, and says whether it learned
// one.
bool infer(struct experiment *experiment);
// The same for the fault of the experiment's latest trial, in an experiment of its own.
bool infer_from_trial(const struct experiment *experiment);

// Removes the calls that the base's fault does not need.
void infer_isolate(struct experiment *experiment);
// Takes the force from the learned rules that the base breaks, if its fault is the library's all
// the same. It comes before a broken rule is taken to explain a fault.
void infer_review(struct experiment *experiment);

#endif
