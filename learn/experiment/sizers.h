// Learns which call tells the size that an array must have.
#ifndef LEARN_EXPERIMENT_SIZERS_H
#define LEARN_EXPERIMENT_SIZERS_H

#include "learn/experiment/experiment.h"

// For an array that needs `need` elements whatever is in it: looks for a function that gives just
// that number. True if it has taught a rule.
bool sizers_find(struct experiment *experiment, const struct site *array, uint32_t need);
// Whether the array that the base overruns has the size that the user's rules ask a call for, or
// that of a learned bound which holds for other bytes. Either way, the library is to blame.
bool sizers_are_trusted(struct experiment *experiment);
// If the base overruns an array that has the size which a learned rule asks for, puts plain room in
// that rule's place, and gives true.
bool sizers_refute(struct experiment *experiment);

#endif
