// Makes one allocation, read or write of a call fail, and counts how a library copes with that.
#ifndef LEARN_ORACLES_FAILURES_H
#define LEARN_ORACLES_FAILURES_H

#include "learn/learner.h"

struct chances {
    struct chance_to_fail items[SCRUTINY_CHANCES];
    uint32_t count;
};

// The places of allocation whose failure a library has survived, and those that it has not.
struct care {
    uint32_t handled, missed;
};

// Ends the program at its last tracked call, and lists the steps of that which can fail.
void failures_list(struct learner *learner, struct prog *prog, struct chances *chances);
// Makes one of those fail, and runs the program. If that does not fault, the program goes on to
// release what it owns, and runs again to look for leaks. Gives the last run.
const struct shared_run *failures_try(struct learner *learner, struct prog *prog,
                                      struct chance_to_fail chance);

// Counts the result of that, for a place that is new.
void failures_count(struct care *care, struct chance_to_fail chance, const struct shared_run *run);
// Whether it seems to be the library's way to check its allocations.
bool failures_are_checked(struct care care);
// Of the campaign's seeds, which are tried the first time that this is asked.
struct care failures_survey(struct learner *learner);

#endif
