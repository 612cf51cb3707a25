// One loop waits for afl-fuzz's output, for signals and for the clock. Signals arrive through a
// descriptor, so no handler is needed.
#include "cli/afl_watch.h"

#include "base/clock.h"
#include "cli/instance.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    TAIL_SIZE = 3000, // Of afl-fuzz's output, kept for its first and last words.
    POLL_MILLISECONDS = 200,
    SECONDS_TO_STOP = 20,
    FIRST_REPORT = 10, // The gap between reports then grows with the campaign's age.
    LONGEST_GAP = 600,
    ESCAPE = 0x1b,
};

struct watch {
    const char *out;
    pid_t pid;
    int signals;
    int output; // -1 when afl-fuzz has the terminal, or has closed its output.
    struct buffer head, tail;
    double start;
    double report_at, stop_at, kill_at; // In seconds since the start.
};

// False when there was nothing to read.
static bool read_output(struct watch *watch)
{
    struct buffer *tail = &watch->tail;
    ssize_t got = read(watch->output, buffer_reserve(tail, TAIL_SIZE), TAIL_SIZE);
    if (got == 0) {
        close(watch->output);
        watch->output = -1;
    }
    if (got <= 0)
        return false;
    if (watch->head.size < TAIL_SIZE)
        buffer_append(&watch->head, tail->data + tail->size, (size_t)got);
    tail->size += (size_t)got;
    if (tail->size > TAIL_SIZE) {
        memmove(tail->data, tail->data + tail->size - TAIL_SIZE, TAIL_SIZE);
        tail->size = TAIL_SIZE;
    }
    return true;
}

static void read_signal(struct watch *watch)
{
    struct signalfd_siginfo signal;
    if (read(watch->signals, &signal, sizeof signal) == sizeof signal &&
        signal.ssi_signo != SIGCHLD)
        watch->stop_at = 0;
}

static void report(const struct watch *watch, double elapsed)
{
    struct arena arena = {0};
    struct totals totals = instance_totals(watch->out, &arena);
    printf("%5.0f s: queue %zu, crashes %zu, %.0f programs a second\n", elapsed, totals.queue.count,
           totals.crashes.count, totals.executions_per_second);
    fflush(stdout);
    arena_free(&arena);
}

static void keep_time(struct watch *watch)
{
    double elapsed = clock_now() - watch->start;
    if (elapsed >= watch->kill_at) {
        kill(watch->pid, SIGKILL);
    } else if (elapsed >= watch->stop_at) {
        kill(watch->pid, SIGINT);
        watch->stop_at = INFINITY;
        watch->kill_at = fmin(watch->kill_at, elapsed + SECONDS_TO_STOP);
    } else if (elapsed >= watch->report_at) {
        report(watch, elapsed);
        watch->report_at += fmin(watch->report_at, LONGEST_GAP);
    }
}

// Returns the wait status.
static int wait_for_end(struct watch *watch)
{
    int status = 0;
    while (waitpid(watch->pid, &status, WNOHANG) == 0) {
        struct pollfd sources[] = {{.fd = watch->signals, .events = POLLIN},
                                   {.fd = watch->output, .events = POLLIN}};
        poll(sources, COUNT_OF(sources), POLL_MILLISECONDS);
        if (sources[0].revents)
            read_signal(watch);
        if (sources[1].revents)
            read_output(watch);
        keep_time(watch);
    }
    while (watch->output >= 0 && read_output(watch))
        continue;
    return status;
}

// Drops colours and other terminal codes.
static void make_plain(struct buffer *text)
{
    size_t kept = 0;
    bool in_code = false;
    for (size_t i = 0; i < text->size; i++) {
        uint8_t byte = text->data[i];
        if (in_code || byte == ESCAPE)
            in_code = !isalpha(byte);
        else if (byte >= ' ' || byte == '\n')
            text->data[kept++] = byte;
    }
    text->size = kept;
}

// What follows the last line of ordinary progress, each on a line of its own and indented.
static void quote_last_words(struct buffer *tail, struct buffer *quoted)
{
    make_plain(tail);
    char *rest = NULL;
    for (const char *line = strtok_r(buffer_text(tail), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        if (strncmp(line, "[*]", 3) == 0 || strncmp(line, "[+]", 3) == 0)
            quoted->size = 0;
        else
            buffer_format(quoted, "\n  %s", line);
    }
}

// Given a wrong flag, afl-fuzz prints its long manual, at most with one line of complaint on top.
static bool check_flags_accepted(struct buffer *head, struct error *error)
{
    make_plain(head);
    const char *text = buffer_text(head);
    if (!strstr(text, "[ options ] --"))
        return true;
    const char *complaint = strstr(text, "afl-fuzz: ");
    return error_set(error, "afl-fuzz does not accept its flags; check those given to --afl%s%.*s",
                     complaint ? ":\n  " : "", complaint ? (int)strcspn(complaint, "\n") : 0,
                     complaint ? complaint : "");
}

static bool judge_end(struct watch *watch, int status, struct error *error)
{
    // A signal that comes before afl-fuzz is ready for it ends the process.
    if (status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT))
        return true;
    if (!check_flags_accepted(&watch->head, error))
        return false;
    struct buffer quoted = {0};
    quote_last_words(&watch->tail, &quoted);
    if (WIFSIGNALED(status))
        error_format(error, "afl-fuzz ended on a signal (%s); run the same command to resume%s",
                     strsignal(WTERMSIG(status)), buffer_text(&quoted));
    else
        error_format(error, "afl-fuzz failed%s%s", quoted.size ? ":" : "; its message is above",
                     buffer_text(&quoted));
    buffer_free(&quoted);
    return false;
}

static bool start(struct watch *watch, const struct command *command, struct error *error)
{
    fflush(stdout);
    if (isatty(STDOUT_FILENO))
        return process_start(command, STDOUT_FILENO, STDERR_FILENO, &watch->pid, error);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, "cannot run afl-fuzz: %s", strerror(errno));
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    watch->output = ends[0];
    watch->report_at = FIRST_REPORT;
    bool started = process_start(command, ends[1], ends[1], &watch->pid, error);
    close(ends[1]);
    return started;
}

bool afl_watch(const struct command *command, const char *out, uint64_t seconds,
               struct error *error)
{
    // With SIGPIPE among them, afl-fuzz is not left running when the reader of our output is gone.
    static const int watched[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGCHLD};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        sigaddset(&signals, watched[i]);
    struct watch watch = {
        .out = out,
        .signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
        .output = -1,
        .start = clock_now(),
        .report_at = INFINITY,
        // afl-fuzz's own clock leaves out its start, which with a long queue is slow.
        .stop_at = seconds ? (double)seconds + 1 : INFINITY,
        .kill_at = INFINITY,
    };
    if (watch.signals < 0)
        return error_set(error, "cannot watch for signals: %s", strerror(errno));
    sigprocmask(SIG_BLOCK, &signals, &before);
    bool done = start(&watch, command, error) && judge_end(&watch, wait_for_end(&watch), error);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        read_signal(&watch);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(watch.signals);
    if (watch.output >= 0)
        close(watch.output);
    buffer_free(&watch.head);
    buffer_free(&watch.tail);
    return done;
}
