// The folders that a project's tests may read in the sandbox, so that they keep their data files.
#ifndef DRIVERS_BUILD_READABLE_H
#define DRIVERS_BUILD_READABLE_H

#include "drivers/suite.h"
#include "gen/recipe.h"

// Writes them for the harness in `folder`. `builds` are the folders in which the tests were
// compiled.
bool readable_write(const struct suite *suite, const struct request *request,
                    const struct words *builds, const char *folder, struct error *error);

#endif
