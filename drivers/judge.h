// Shrinks a driver's faulting input, and reaches a verdict on it.
#ifndef DRIVERS_JUDGE_H
#define DRIVERS_JUDGE_H

#include "drivers/culprit.h"
#include "drivers/repro.h"
#include "triage/finding.h"

// One input in hand, and how it ended.
struct hearing {
    struct workshop *workshop;
    struct symbols *symbols;
    struct words libraries; // The paths of those under test.
    struct arena *arena;    // For what goes into findings.
    const struct suite_driver *driver;
    struct buffer input;
    struct trial trial;
    struct culprit culprit;
};

// Runs the input. `driver` is then NULL if it names none, and the trial has a fault if it made one.
bool judge_replay(struct hearing *hearing, struct error *error);
// Puts back the test's own constants, and makes the others smaller, as far as the cause stays.
bool judge_shrink(struct hearing *hearing, struct error *error);
// Sets the finding's verdict, reason, and what else the fault shows.
void judge_verdict(struct hearing *hearing, struct finding *finding);
// Sets whether the test with its constants written in fails alike. It is built in `folder`.
bool judge_reproducer(struct hearing *hearing, const char *folder, struct finding *finding,
                      struct error *error);

#endif
