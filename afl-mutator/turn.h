// One turn: some milliseconds of mutating one parent in one style, and of running its children.
#ifndef AFL_MUTATOR_TURN_H
#define AFL_MUTATOR_TURN_H

#include "afl-mutator/engine.h"

void turn_take(struct engine *engine);

#endif
