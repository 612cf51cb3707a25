// Replays a driver's faulting input, and reaches a verdict on it.
#ifndef DRIVERS_TRIAGE_JUDGE_H
#define DRIVERS_TRIAGE_JUDGE_H

#include "drivers/triage/driver_triage.h"

enum {
    JUDGE_HANG_MS = 5000,
    // More than a program may pass, as the test itself vouches for the calls around the number.
    JUDGE_LARGEST_PLAIN = 1 << 16,
};

// Runs the input. `driver` is then NULL if it names none, and the run has a fault if it made one.
// Unless `patient`, a slow test counts as a hang.
bool judge_replay(struct driver_triage *triage, bool patient, struct error *error);
// Whether a run that had no fault came to an end of its own. If not, `why` says so.
bool judge_has_ended(const struct test_run *run, struct error *why);
// Runs the driver in hand with no field, so with the constants that the harness in `dir` has.
bool judge_run_as_written(const struct driver_triage *triage, const char *dir, struct test_run *run,
                          struct error *error);
// Sets the finding's verdict, reason, and what else the fault shows.
void judge_verdict(struct driver_triage *triage, struct finding *finding);
// Sets whether the test with its constants written in fails alike. It is built in `folder`.
// A bug that it does not show is no longer one. False if no reproducer at all can be built.
bool judge_reproducer(struct driver_triage *triage, const char *folder, struct finding *finding,
                      struct error *error);

#endif
