// Brings drivers up to the present library, headers and place, without analysing the tests again.
#ifndef DRIVERS_RENEW_H
#define DRIVERS_RENEW_H

#include "drivers/workshop.h"

// Makes gen/, lib/ and the harness in the workshop's empty folder, from those that `last`
// describes.
bool renew_suite(struct workshop *workshop, const struct recipe *last, struct error *error);

#endif
