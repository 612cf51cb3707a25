// What is known of the functions that tests call.
#ifndef DRIVERS_ANALYSIS_CALLEES_H
#define DRIVERS_ANALYSIS_CALLEES_H

#include "drivers/analysis/syntax.h"
#include "gen/libraries.h"
#include "learn/source/analysis.h"

enum callee_kind {
    CALLEE_UNKNOWN,
    CALLEE_HELPER,  // The test source defines it, or a header of the tests.
    CALLEE_LIBRARY, // Also any other code of the project, which is taken to lead there.
    CALLEE_FRAMEWORK,
    CALLEE_STANDARD,
};

struct callees {
    const struct libraries *libraries;
    const struct words *headers;
    struct analysis *analysis;
};

enum callee_kind callees_kind(struct callees *callees, struct syntax *syntax, CXCursor callee);
// The attributes of a library function's parameters, by their positions in its declaration. False
// if its code has not been seen.
bool callees_facts(struct callees *callees, struct syntax *syntax, CXCursor callee,
                   struct facts *facts);

#endif
