// From a test's root definitions, and the values that they had in a run, to a driver and its seed.
#ifndef DRIVERS_BUILD_SLOTS_H
#define DRIVERS_BUILD_SLOTS_H

#include "drivers/analysis/flow.h"
#include "drivers/test_run.h"

// Fills in the driver's slots, and replaces `seed`. Gives why there is nothing to fuzz, or NULL.
const char *slots_make(struct arena *arena, const struct slice *roots,
                       const struct test_run *recording, struct driver *driver,
                       struct buffer *seed);

#endif
