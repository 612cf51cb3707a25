// The steps of a project's builds, which tools/step.sh carries out.
#ifndef PROJECT_STEP_H
#define PROJECT_STEP_H

#include "base/process.h"
#include "project/project.h"

enum variant {
    VARIANT_SANITISED, // Every finding is judged on this one.
    VARIANT_FAST,
    VARIANT_COVERAGE, // Its tests are the ones to record.
    VARIANTS,
};

struct step {
    const struct project *project;
    enum variant variant;
    const char *name;
    unsigned seconds; // For a step that runs tests: its limit. Otherwise 0.
};

// Where a variant is built.
const char *step_home(const struct project *project, enum variant variant);
// As in "Building it ...".
const char *step_purpose(enum variant variant);
// The compiler's, besides the project's own.
struct words step_flags(const struct project *project, enum variant variant);

struct command step_command(const struct step *step);
// Whether this is the status of a step that the user has stopped.
bool step_was_stopped(int status);
// Shows its progress. A step that only runs out of time has not failed.
bool step_run(const struct step *step, struct error *error);

#endif
