// The operations of triage for the inputs of drivers.
#ifndef DRIVERS_TRIAGE_DRIVER_TRIAGE_H
#define DRIVERS_TRIAGE_DRIVER_TRIAGE_H

#include "drivers/build/driver_build.h"
#include "drivers/triage/culprit.h"
#include "triage/triage.h"

struct driver_triage {
    struct archive *archive;
    struct arena *arena; // For what goes into findings.
    struct driver_build build;
    struct symbols *symbols;
    struct words libraries; // The paths of those under test.
    struct table ids;       // Of the stored findings, by the keys that their causes have now.

    // The input in hand, and how it ended:
    const struct suite_driver *driver;
    struct buffer input;
    struct test_run run;
    struct culprit culprit;
};

// Sets the operations of an open triage.
bool driver_triage_open(struct triage *triage, struct suite *suite, struct error *error);

#endif
