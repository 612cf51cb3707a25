// Rules that show in what a call does, with no fault: files, descriptors, and ownership.
#ifndef LEARN_EXPERIMENT_WATCH_H
#define LEARN_EXPERIMENT_WATCH_H

#include "learn/experiment/experiment.h"

// Runs the base, and learns from the events of all its calls. Says whether it learned.
bool watch_base(struct experiment *experiment);
// Whether a run's events hold anything that the rules do not yet say, so that watch_base would pay.
bool watch_is_news(struct learner *learner, struct prog *prog, const struct shared_run *run);

// Give the site a name or a number that nothing else has, and look for it in the system calls.
// These say whether the site is what they look for, known already or not.
bool watch_path(struct experiment *experiment, const struct site *site);
bool watch_descriptor(struct experiment *experiment, const struct site *site);

#endif
