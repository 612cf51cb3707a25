// Triage in a process of its own. That can be killed at any moment, whatever the library or the
// compiler is doing, and loses only the fault in hand.
#ifndef CLI_TRIAGE_APART_H
#define CLI_TRIAGE_APART_H

#include "cli/triage_run.h"

// Takes as many of the faults as it can before `deadline`, a time of clock_now.
bool triage_apart_until(struct campaign *campaign, const struct saved_faults *faults,
                        double deadline, struct triage_tally *tally, struct error *error);

#endif
