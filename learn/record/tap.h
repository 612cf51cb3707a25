// Runs a command with the recorder in each of its processes, and gathers their calls.
#ifndef LEARN_RECORD_TAP_H
#define LEARN_RECORD_TAP_H

#include "base/process.h"
#include "base/words.h"
#include "learn/record/trace.h"

// Makes `folder`/recorder.so for the API, which connects to the socket `folder`/socket, and counts
// in `folder`/misses.
bool tap_build(const struct api *api, const char *runtime, const char *folder, struct error *error);
// The function of an entry, or NULL if the entry has none.
const struct function *tap_function(const struct api *api, uint64_t entry);

// The command has this process's terminal, files and signals. Puts its exit status in `*status`.
bool tap_run(struct trace *trace, const char *runtime, const struct command *test, int *status,
             struct error *error);

#endif
