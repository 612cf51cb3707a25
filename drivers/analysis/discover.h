// Finds the tests of a source, and the root definitions of each.
#ifndef DRIVERS_ANALYSIS_DISCOVER_H
#define DRIVERS_ANALYSIS_DISCOVER_H

#include "drivers/analysis/callees.h"
#include "drivers/analysis/flow.h"

// What is needed of a test only until its drivers are made.
struct draft {
    const char *key; // As callfuzz_add takes it.
    unsigned first_line, last_line;
    struct slice roots;
};

struct discovery {
    struct suite *suite;
    struct callees *callees;
    struct draft *drafts; // By test.
    struct table defined; // Names with external linkage.
};

// Adds the source's tests to the suite, and gives ids to the sites that they need.
bool discover_tests(struct discovery *discovery, size_t source, struct error *error);

#endif
