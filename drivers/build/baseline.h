// Runs each test as it is, to learn its constants, and then as a driver on the seed that they make.
#ifndef DRIVERS_BUILD_BASELINE_H
#define DRIVERS_BUILD_BASELINE_H

#include "drivers/analysis/discover.h"
#include "drivers/analysis/project.h"
#include "drivers/build/driver_build.h"

// Adds the drivers to the suite, gives the other tests their reasons, and leaves the harness
// linked. Seeds go into gen/seeds. `linking` gets the seconds that went on building.
bool baseline_run(struct driver_build *build, const struct test_project *project,
                  const struct draft *drafts, double *linking, struct error *error);
const char *baseline_seed_path(struct arena *arena, const char *dir, const struct driver *driver);

#endif
