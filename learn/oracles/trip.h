// Makes a round trip of a program: after its tracked call comes the call that should undo that, and
// the asserts that it has.
#ifndef LEARN_ORACLES_TRIP_H
#define LEARN_ORACLES_TRIP_H

#include "learn/learner.h"
#include "learn/oracles/route.h"

// The tracked call must be of the route's doer, and is run to see that it works. `checks_length`
// takes the undoer's integer for the length of what it gives back. The result is a hash of what
// goes in, or 0 if there is no trip.
uint64_t trip_build(struct learner *learner, struct prog *prog, const struct route *route,
                    bool checks_length);

#endif
