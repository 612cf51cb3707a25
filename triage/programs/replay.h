// Runs a program so that its fault is beyond doubt, and shrinks it while that stays the same.
#ifndef TRIAGE_PROGRAMS_REPLAY_H
#define TRIAGE_PROGRAMS_REPLAY_H

#include "learn/experiment/experiment.h"

// Why a program that did not fault may do so yet.
enum hindrance {
    HINDRANCE_NONE,
    HINDRANCE_REFUSAL,
    HINDRANCE_FILE, // One of its files could not be written.
    HINDRANCE_WAIT, // A call blocked, or a loop outlasted the time limit.
};

struct replay {
    bool faults;
    struct shared_fault fault;
    // If it does not fault:
    uint32_t outcome, denials;
    enum hindrance hindrance;
    bool made_call; // It came as far as its last tracked call, and that ended.
};

// Runs it in a fresh process, with the exact heap. Unless `patient`, a slow program counts as a
// hang. One that does not crash is searched for a leak and for uninitialised results. Later runs of
// the learner are made in the way that this fault needs.
struct replay replay_program(struct learner *learner, struct prog *prog, bool patient);

// How one that did not fault ended early, as a clause.
const char *replay_describe(const struct replay *replay);

// Replaces a faulting program by the smallest that is found to fault in the same place before the
// experiment is late, and `fault` by that one's. One that keeps the rules goes on keeping them.
void replay_shrink(struct experiment *experiment, struct prog *prog, struct shared_fault *fault);

// Shrinks any program, keeping its fault or else its coverage. Gives whether it faults.
bool replay_minimise(struct learner *learner, struct prog *prog);

#endif
