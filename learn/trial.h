// A learned rule is on trial. It falls if a recorded test breaks it, or if it takes much of their
// coverage from programs that ran cleanly.
#ifndef LEARN_TRIAL_H
#define LEARN_TRIAL_H

#include "learn/learner.h"

// Drops or widens the learned rules and guesses that a recorded program breaks.
void trial_by_test(struct learner *learner, struct prog *prog);
// The same for all that are among the seeds.
void trial_by_tests(struct learner *learner);
// Whether one of those breaks a rule that has just been put in force.
bool trial_refutes(struct learner *learner, const struct rule *rule);
// Warns of each of the user's rules that one of them breaks.
void trial_warn(struct learner *learner);

// For a program of the queue: if it runs cleanly and breaks a learned rule, notes what mending it
// costs. A rule that is dear for many programs becomes $loose.
void trial_by_coverage(struct learner *learner, struct prog *prog);

#endif
