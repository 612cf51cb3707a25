// Running many commands, one for each processor at a time.
#ifndef BASE_JOBS_H
#define BASE_JOBS_H

#include "base/process.h"

// Calls `done` for each as it ends, in order. False when one could not be run.
bool jobs_run(const struct command *commands, size_t count,
              void (*done)(void *context, size_t index, struct process_result *result),
              void *context, struct error *error);

#endif
