// Makes a driver's faulting input as much like its seed, and as small, as it can.
#ifndef DRIVERS_TRIAGE_SHRINK_H
#define DRIVERS_TRIAGE_SHRINK_H

#include "drivers/triage/driver_triage.h"

// Puts back the test's own constants, and makes the others smaller, as far as the cause stays.
bool shrink_input(struct driver_triage *triage, struct error *error);

#endif
