// Runs each test as it is, to learn its constants, and then as a driver on the seed that they make.
#ifndef DRIVERS_AUDITION_H
#define DRIVERS_AUDITION_H

#include "drivers/discover.h"
#include "drivers/project.h"
#include "drivers/workshop.h"

// Adds the drivers to the suite, gives the other tests their reasons, and leaves the harness
// linked. Seeds go into gen/seeds. `linking` gets the seconds that went on building.
bool audition_suite(struct workshop *workshop, const struct project *project,
                    const struct draft *drafts, double *linking, struct error *error);
const char *audition_seed_path(struct arena *arena, const char *dir, const struct driver *driver);

#endif
