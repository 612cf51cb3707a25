// One loop waits for the output of each afl-fuzz, for signals and for the clock. Signals arrive
// through a descriptor, so no handler is needed.
#include "campaign/afl/watch.h"

#include "base/clock.h"
#include "campaign/afl/child.h"
#include "protocol/effort.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    POLL_MILLISECONDS = 200,
    // However little time is left, afl-fuzz may take this long to start, and then fuzz this long.
    SECONDS_TO_START = 8,
    SECONDS_TO_FUZZ = 2,
    SECONDS_TO_STOP = 5,
};

struct watch {
    const struct words *instances;
    struct afl_child *children;
    size_t count, running;
    struct pollfd *sources; // One for each child, and then the signals.
    int signals;
    struct progress *progress;
    bool shows_progress;
    double start;
    double limit, stop_at, kill_at; // In seconds since the start.
    bool failed;
    struct error *error; // Gets the first failure.
};

static void read_signals(struct watch *watch)
{
    struct signalfd_siginfo signal;
    while (read(watch->signals, &signal, sizeof signal) == sizeof signal)
        if (signal.ssi_signo != SIGCHLD)
            watch->stop_at = 0;
}

static void signal_all(const struct watch *watch, int signal)
{
    for (size_t i = 0; i < watch->count; i++)
        if (watch->children[i].pid > 0)
            watch->children[i].was_stopped = kill(watch->children[i].pid, signal) == 0;
}

static bool all_have_begun(const struct watch *watch)
{
    for (size_t i = 0; i < watch->instances->count; i++)
        if (!effort_has_begun(watch->instances->items[i]))
            return false;
    return true;
}

static void keep_time(struct watch *watch)
{
    double elapsed = clock_now() - watch->start;
    double soonest = fmax(watch->limit, elapsed + SECONDS_TO_FUZZ);
    if (isfinite(watch->stop_at) && soonest < watch->stop_at && all_have_begun(watch))
        watch->stop_at = soonest;
    if (elapsed >= watch->kill_at) {
        signal_all(watch, SIGKILL);
    } else if (elapsed >= watch->stop_at) {
        signal_all(watch, SIGINT);
        watch->stop_at = INFINITY;
        watch->kill_at = fmin(watch->kill_at, elapsed + SECONDS_TO_STOP);
    } else if (watch->shows_progress && isinf(watch->kill_at)) {
        progress_update(watch->progress, elapsed);
    }
}

static void fail(struct watch *watch, size_t index)
{
    if (watch->instances->count > 1)
        error_format(watch->error, "instance %s: %s", file_name(watch->instances->items[index]),
                     watch->error->text);
    watch->failed = true;
    watch->stop_at = 0;
}

static void attend(struct watch *watch, size_t index)
{
    struct afl_child *child = &watch->children[index];
    if (watch->sources[index].revents)
        afl_child_read(child);
    if (child->pid == 0 || !afl_child_reap(child))
        return;
    watch->running--;
    if (!watch->failed && !afl_child_succeeded(child, watch->error))
        fail(watch, index);
}

static void wait_for_end(struct watch *watch)
{
    while (watch->running > 0) {
        keep_time(watch);
        for (size_t i = 0; i < watch->count; i++)
            watch->sources[i] = (struct pollfd){.fd = watch->children[i].output, .events = POLLIN};
        watch->sources[watch->count] = (struct pollfd){.fd = watch->signals, .events = POLLIN};
        poll(watch->sources, watch->count + 1, POLL_MILLISECONDS);
        read_signals(watch);
        for (size_t i = 0; i < watch->count; i++)
            attend(watch, i);
    }
}

static void run_all(struct watch *watch, const struct command *commands)
{
    size_t wanted = watch->instances->count;
    watch->children = memory_alloc(wanted * sizeof *watch->children);
    watch->sources = memory_alloc((wanted + 1) * sizeof *watch->sources);
    fflush(stdout);
    for (; watch->count < wanted && !watch->failed; watch->count++) {
        size_t i = watch->count;
        if (afl_child_start(&watch->children[i], &commands[i], !watch->shows_progress,
                            watch->error))
            watch->running++;
        else
            fail(watch, i);
    }
    wait_for_end(watch);
    for (size_t i = 0; i < watch->count; i++)
        afl_child_free(&watch->children[i]);
    free(watch->children);
    free(watch->sources);
}

bool afl_watch(struct progress *progress, const struct words *instances,
               const struct command *commands, uint64_t seconds, struct error *error)
{
    // With SIGPIPE among them, afl-fuzz is not left running when the reader of our output is gone.
    static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGCHLD};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        sigaddset(&signals, watched[i]);
    struct watch watch = {
        .instances = instances,
        .signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
        .progress = progress,
        .shows_progress = instances->count > 1 || !isatty(STDOUT_FILENO),
        .start = clock_now(),
        // afl-fuzz's own clock leaves out its start, and is seldom read when programs are slow.
        .limit = (double)seconds,
        .stop_at = seconds ? fmax((double)seconds, SECONDS_TO_START) : INFINITY,
        .kill_at = INFINITY,
        .error = error,
    };
    if (watch.signals < 0)
        return error_set(error, "cannot watch for signals: %s", strerror(errno));
    sigprocmask(SIG_BLOCK, &signals, &before);
    run_all(&watch, commands);
    read_signals(&watch);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(watch.signals);
    return !watch.failed;
}
