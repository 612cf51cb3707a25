// Running afl-fuzz to its end.
#ifndef CLI_AFL_WATCH_H
#define CLI_AFL_WATCH_H

#include "base/process.h"

#include <stdint.h>

// On a terminal afl-fuzz shows its own screen; otherwise a line now and then tells what is in
// `out`. It is stopped after `seconds`, unless that is 0, and by SIGINT, SIGTERM or SIGHUP. False
// when it failed, with its message.
bool afl_watch(const struct command *command, const char *out, uint64_t seconds,
               struct error *error);

#endif
