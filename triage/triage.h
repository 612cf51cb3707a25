// From faulting programs to findings: replay, group, shrink, judge, publish.
#ifndef TRIAGE_TRIAGE_H
#define TRIAGE_TRIAGE_H

#include "learn/learner.h"
#include "triage/ledger.h"
#include "triage/publish.h"

struct triage {
    struct learner *learner;
    struct recipe recipe;
    struct publisher publisher;
    struct symbols *symbols;
    struct findings findings; // Its arena holds all else that lasts.
    struct ledger ledger;
    struct table by_cause; // Findings, by cause and broken rule.
    struct table groups;   // What has been spent on each kind of program.
    struct table changed;  // Findings whose reports must be written again.
    struct prog prog;      // In hand.
    bool has_objects;      // The learner's pool has been filled.
};

// Loads the findings so far, and tries each again: it may be gone, or be judged by a new rule.
// The triage must be closed whatever the outcome.
bool triage_open(struct triage *triage, struct learner *learner, const char *runtime,
                 struct error *error);
// Writes what has changed, and sorts the findings.
bool triage_finish(struct triage *triage, struct error *error);
void triage_close(struct triage *triage);

enum triage_status {
    TRIAGE_FOUND, // `*finding` is set.
    TRIAGE_NO_FAULT,
    TRIAGE_EXPLAINED,  // It breaks a rule, and such were not asked for.
    TRIAGE_UNREADABLE, // `error` says why; others can still be handled.
    TRIAGE_FAILED,
};

// Handles one program, unless an earlier triage has. `*is_new` says which.
enum triage_status triage_program(struct triage *triage, const char *path, bool even_explained,
                                  struct finding **finding, bool *is_new, struct error *error);

#endif
