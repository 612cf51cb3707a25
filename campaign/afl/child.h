// One afl-fuzz process: starting it, keeping its first and last words, and judging its end.
#ifndef CAMPAIGN_AFL_CHILD_H
#define CAMPAIGN_AFL_CHILD_H

#include "base/process.h"

#include <time.h>

struct afl_child {
    pid_t pid;  // 0 when it is not running.
    int status; // Its wait status, once it has ended.
    int output; // -1 when it has the terminal, or has closed its output.
    time_t started;
    bool was_stopped; // It has been sent a signal.
    struct buffer head, tail;
};

// It stops when this process ends. The child must be freed whatever the outcome.
bool afl_child_start(struct afl_child *child, const struct command *command, bool has_terminal,
                     struct error *error);
// Takes some of its output. False when there was none.
bool afl_child_read(struct afl_child *child);
// Whether it has ended, in which case nothing of it is left. It does not wait.
bool afl_child_reap(struct afl_child *child);
// For one that has ended. The error quotes its message.
bool afl_child_succeeded(struct afl_child *child, struct error *error);
void afl_child_free(struct afl_child *child);

#endif
