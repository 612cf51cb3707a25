// Brings drivers up to the present library, headers and place, without analysing the tests again.
#ifndef DRIVERS_BUILD_RENEW_H
#define DRIVERS_BUILD_RENEW_H

#include "drivers/build/driver_build.h"

// Makes gen/, lib/ and the harness in the build's empty folder, from those that `last`
// describes.
bool renew_suite(struct driver_build *build, const struct recipe *last, struct error *error);

#endif
