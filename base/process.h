// Running another program by its arguments, with no shell in between.
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/words.h"

#include <signal.h>
#include <spawn.h>
#include <sys/types.h>

struct command {
    struct words argv; // The first is a path, or a name on PATH.
    // Changes to the environment that it inherits: "NAME=value" sets a variable, and a word with
    // no '=' is a glob of inherited names to remove.
    struct words environment;
};

// The path of the executable file that `tool` names, or NULL.
const char *process_find(struct arena *arena, const char *tool);

// Starts a command with the descriptors that `actions` arrange, and posix_spawn's `flags`. Signals
// start unblocked, with their default actions. Gives an errno, or 0.
int process_spawn(const struct command *command, const posix_spawn_file_actions_t *actions,
                  short flags, pid_t *pid);
// Likewise starts one that reads nothing and writes to the descriptors `output` and `messages`.
bool process_start(const struct command *command, int output, int messages, pid_t *pid,
                   struct error *error);
// The same, for a command that must not outlive this process, even one that is killed: it then
// gets SIGINT. A command that cannot be run says so, and has the status 127.
bool process_start_tied(const struct command *command, int output, int messages, pid_t *pid,
                        struct error *error);
// Starts one that has this process's standard streams and signal settings.
bool process_start_as_is(const struct command *command, pid_t *pid, struct error *error);
// Does not wait, and leaves it for process_wait to take.
bool process_has_ended(pid_t pid);
// Its exit status, or 128 plus the signal that ended it.
int process_wait(pid_t pid);

// Puts off SIGINT, SIGTERM and SIGHUP until the mask that it gives is set again.
sigset_t process_hold_stops(void);

// A zeroed result is ready for use.
struct process_result {
    int status; // As from process_wait.
    struct buffer output;
    struct buffer messages; // Standard error.
};

// Runs a command to its end and replaces `result`. False only when it could not be run.
bool process_run(const struct command *command, struct process_result *result, struct error *error);
void process_result_free(struct process_result *result);

#endif
