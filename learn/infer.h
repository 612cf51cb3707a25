// From a fault to the rule that its program broke, by experiment (Hopper, 3.4.1).
#ifndef LEARN_INFER_H
#define LEARN_INFER_H

#include "learn/lab.h"

// Looks for a rule that explains the fault of the lab's base, and says whether it learned one.
bool infer(struct lab *lab);
// The same for the fault of the lab's latest trial, in a lab of its own.
bool infer_from_trial(const struct lab *lab);

// Removes the calls that the base's fault does not need.
void infer_isolate(struct lab *lab);

#endif
