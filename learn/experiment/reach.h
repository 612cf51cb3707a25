// Finds a program in which one function really works, by a short climb on its coverage.
#ifndef LEARN_EXPERIMENT_REACH_H
#define LEARN_EXPERIMENT_REACH_H

#include "learn/experiment/experiment.h"

struct reach {
    struct prog best;
    uint32_t score;  // 0 until the function has returned, or ended the program quietly.
    bool is_sound;   // It had no null handle, and made its object if it is meant to.
    bool has_worked; // By results_call_worked, in any program so far.
    // Gets each program that faults, and may change it.
    void (*on_fault)(void *context, struct prog *prog, const struct shared_fault *fault);
    void *context;
};

// Improves on `reach->best`, if there is one, for up to `runs` programs or the experiment's time.
// Learns which result means success, where the function makes an object and returns an integer.
void reach_climb(struct reach *reach, struct experiment *experiment,
                 const struct function *function, unsigned runs);
// Makes `reach->best` as small as it can be with the same coverage.
void reach_shrink(struct reach *reach, struct experiment *experiment);

#endif
