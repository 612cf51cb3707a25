// Whose code a fault in a driver is in: the library's, or the test's own.
#ifndef DRIVERS_TRIAGE_CULPRIT_H
#define DRIVERS_TRIAGE_CULPRIT_H

#include "drivers/suite.h"
#include "drivers/test_run.h"
#include "triage/cause.h"

struct culprit {
    struct cause cause; // Its function is the library's that the test called, or else the test's.
    bool is_in_library;
    bool is_assertion; // The library's own `assert` failed.
};

// For a run with a fault. Its stack is as from symbols_resolve.
struct culprit culprit_find(const struct suite *suite, const struct words *libraries,
                            struct symbols *symbols, const struct test_run *run,
                            struct arena *arena);

#endif
