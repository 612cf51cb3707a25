// Rules about one integer by itself: a divisor, or a range.
#ifndef LEARN_EXPERIMENT_BOUNDS_H
#define LEARN_EXPERIMENT_BOUNDS_H

#include "learn/experiment/experiment.h"

// Each looks for an integer that explains the base's fault, and says whether it learned.
bool bounds_find_divisor(struct experiment *experiment);
// For a fault that comes with every value past some point, and with none before it. A fault at one
// value alone is a finding. `least` is the smallest value that is suspected.
bool bounds_find_range(struct experiment *experiment, uint64_t least);

#endif
