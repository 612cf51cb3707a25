// Fuzzes a project. Most of the time goes to its fast build, which finds new code sooner. The
// sanitised build then replays all that, goes on from there, and judges the faults of both.
#ifndef CAMPAIGN_PROJECT_ROUNDS_H
#define CAMPAIGN_PROJECT_ROUNDS_H

#include "campaign/fuzz/fuzz.h"
#include "campaign/project/setup.h"

// As fuzz_run, whose time starts once the project is built and studied.
bool rounds_run(struct setup *setup, struct fuzz *fuzz, struct error *error);

#endif
