// Arguments that must be one particular value: the header's version, or the size of a struct.
#ifndef LEARN_EXPERIMENT_CONSTANTS_H
#define LEARN_EXPERIMENT_CONSTANTS_H

#include "learn/experiment/experiment.h"

// Tries the likely values in the base's last call, alone and in pairs. One becomes a rule if the
// call goes further with it, and turns down in one and the same way every other that is tried.
bool constants_find(struct experiment *experiment);

#endif
