// Uses a function less while it keeps faulting for no reason that can be learned, and more again
// once it has stopped.
#ifndef AFL_MUTATOR_THROTTLE_H
#define AFL_MUTATOR_THROTTLE_H

#include "learn/learner.h"

struct throttle {
    struct learner *learner;
    struct brake *brakes; // Two for each function.
    uint32_t programs;    // In this window.
};

void throttle_open(struct throttle *throttle, struct learner *learner);
void throttle_close(struct throttle *throttle);

void throttle_note_fault(struct throttle *throttle, const struct prog *prog,
                         const struct shared_fault *fault);
// Counts one program, and now and then adjusts the brakes. Hard ones become `func_avoid` rules.
void throttle_note_program(struct throttle *throttle);
// One program in 2^level with these calls should be run.
unsigned throttle_level(const struct throttle *throttle, const struct prog *prog);
// Removes the calls that are braked. False if the tracked call goes with them.
bool throttle_strip(const struct throttle *throttle, struct prog *prog);

#endif
