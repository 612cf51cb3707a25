// Who owns what after a call. The experiment is to release one of its handles, and see what else
// goes with it, so it needs the releasing functions to be known.
#ifndef LEARN_EXPERIMENT_OWNERSHIP_H
#define LEARN_EXPERIMENT_OWNERSHIP_H

#include "learn/experiment/experiment.h"

// About the last call of the experiment's base.
void ownership_probe(struct experiment *experiment);

#endif
