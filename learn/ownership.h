// Who owns what after a call. The experiment is to release one of its handles, and see what else
// goes with it, so it needs the releasing functions to be known.
#ifndef LEARN_OWNERSHIP_H
#define LEARN_OWNERSHIP_H

#include "learn/lab.h"

// About the last call of the lab's base.
void ownership_probe(struct lab *lab);

#endif
