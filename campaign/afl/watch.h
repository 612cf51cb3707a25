// Running the instances of afl-fuzz to their end.
#ifndef CAMPAIGN_AFL_WATCH_H
#define CAMPAIGN_AFL_WATCH_H

#include "base/process.h"
#include "campaign/status/progress.h"

#include <stdint.h>

// Runs one command for each instance's folder. On a terminal a single afl-fuzz shows its own
// screen; otherwise progress is shown. All are stopped after `seconds`, unless that is 0, by
// SIGINT, SIGTERM or SIGHUP, and when one fails. False in that case, with its message.
bool afl_watch(struct progress *progress, const struct words *instances,
               const struct command *commands, uint64_t seconds, struct error *error);

#endif
