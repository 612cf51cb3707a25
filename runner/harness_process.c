// The harness forks a worker, which takes requests from a socket and resets itself between them.
// When a worker ends, the harness says so and forks the next. A worker watches its own time; the
// process steps in only when one has gone silent for far too long.
#include "runner/harness_process.h"

#include "base/load.h"
#include "base/memory.h"
#include "base/process.h"
#include "runner/needs.h"
#include "runner/sharing.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    START_SECONDS = 60,
    // A worker is given up after this many seconds, and this many times its time-out.
    GRACE_SECONDS = 5,
    GRACE_FACTOR = 10,
    MOST_LOST_WORKERS = 3, // In a row, before they take a request.
    ABOVE_FIXED = RUNNER_SHARED + 1,
};

struct harness_process {
    pid_t harness; // 0 once it is gone.
    pid_t worker;  // 0 until the next one is ready.
    bool is_fresh; // The worker has run nothing.
    int socket;
    int errors; // What the harness wrote while it started.
    int shared_fd;
    uint32_t request;
    struct harness_view view;
    struct shared_run result;
};

// Gives the harness these descriptors and no others. They go by way of numbers above all of the
// targets, in case one is itself a target.
static void plan_descriptors(posix_spawn_file_actions_t *actions,
                             const struct harness_process *process, int socket, int null,
                             int output)
{
    int errors = output == STDOUT_FILENO ? STDERR_FILENO : output;
    const struct {
        int from, to;
    } moves[] = {
        {null, STDIN_FILENO},
        {output == OUTPUT_DROPPED ? null : output, STDOUT_FILENO},
        {process->errors, STDERR_FILENO},
        {socket, RUNNER_SOCKET},
        {output == OUTPUT_DROPPED ? null : errors, RUNNER_ERRORS},
        {process->shared_fd, RUNNER_SHARED},
    };
    int spare = ABOVE_FIXED;
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        spare = MAX_OF(spare, moves[i].from + 1);
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        posix_spawn_file_actions_adddup2(actions, moves[i].from, spare + (int)i);
    for (int fd = STDERR_FILENO + 1; fd < RUNNER_SOCKET; fd++)
        posix_spawn_file_actions_addclose(actions, fd);
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        posix_spawn_file_actions_adddup2(actions, spare + (int)i, moves[i].to);
    posix_spawn_file_actions_addclosefrom_np(actions, ABOVE_FIXED);
}

// ClusterFuzz has no /dev. A file that cannot grow is as empty, though writes to it fail.
static int open_null(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0 && (null = memfd_create("null", MFD_CLOEXEC | MFD_ALLOW_SEALING)) >= 0)
        fcntl(null, F_ADD_SEALS, F_SEAL_GROW);
    return null;
}

// Returns an errno, or 0.
static int spawn(struct harness_process *process, struct words argv, int socket, int output)
{
    int null = open_null();
    if (null < 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    plan_descriptors(&actions, process, socket, null, output);

    struct arena arena = {0};
    struct command command = {.argv = argv};
    // The harness cleans its environment, but must not see what afl-fuzz put there for its own
    // target. A reset would undo lazy binding each time.
    WORDS_ADD(&arena, &command.environment, "AFL_*", "__AFL_*", "___AFL_*", "LD_BIND_NOW=1",
              arena_format(&arena, SHARED_VARIABLE "=%d", RUNNER_SHARED));
    pid_t pid = 0;
    int cause = process_spawn(&command, &actions, POSIX_SPAWN_SETSID, &pid);
    process->harness = cause == 0 ? pid : 0;
    arena_free(&arena);
    posix_spawn_file_actions_destroy(&actions);
    close(null);
    return cause;
}

static bool launch(struct harness_process *process, struct words argv, int output,
                   struct error *error)
{
    const char *path = argv.items[0];
    int ends[2];
    process->errors = memfd_create("callfuzz-errors", MFD_CLOEXEC);
    if (process->errors < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, "cannot start %s: %s", path, strerror(errno));
    process->socket = ends[0];
    struct timeval second = {.tv_sec = 1};
    setsockopt(process->socket, SOL_SOCKET, SO_RCVTIMEO, &second, sizeof second);
    int cause = spawn(process, argv, ends[1], output);
    close(ends[1]);
    if (cause != 0)
        return error_set(error, "cannot start %s: %s; `callfuzz build` makes it", path,
                         strerror(cause));
    return true;
}

// Returns the harness's wait status. Its worker is in its process group.
static int end_harness(struct harness_process *process)
{
    int status = 0;
    if (process->harness > 0) {
        kill(-process->harness, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(process->harness, &status, 0));
    }
    process->harness = process->worker = 0;
    return status;
}

// Ends the harness, and explains why by what it wrote, or else by `what` happened.
static bool give_up(struct harness_process *process, const char *what, struct error *error)
{
    int status = end_harness(process);
    char text[2048];
    off_t start = MAX_OF(lseek(process->errors, 0, SEEK_END) - (off_t)sizeof text + 1, 0);
    ssize_t size = pread(process->errors, text, sizeof text - 1, start);
    while (size > 0 && text[size - 1] == '\n')
        size--;
    bool crashed = WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL;
    text[MAX_OF(size, 0)] = 0;
    if (strstr(text, "error while loading shared libraries"))
        return error_set(error,
                         "%s; if it has moved, run 'callfuzz build' on this folder again with the "
                         "new paths, which keeps the queue, rules and findings",
                         text);
    if (size > 0 && !crashed)
        return error_set(error, "%s", text);
    return error_set(error,
                     "the harness stopped: %s; check that the library loads and that callfuzz_init "
                     "returns, by running the harness on a seed%s%s",
                     crashed ? strsignal(WTERMSIG(status)) : what, size > 0 ? "\n" : "", text);
}

enum reply {
    REPLY_RECEIVED,
    REPLY_NONE,
    REPLY_CLOSED,
};

static bool is_hung_up(int socket)
{
    struct pollfd watch = {.fd = socket};
    return poll(&watch, 1, 0) > 0;
}

// Where its system calls go unseen, a library can write to the socket too. That is skipped.
static enum reply receive(struct harness_process *process, struct runner_message *message,
                          uint64_t seconds)
{
    for (uint64_t waited = 0; waited < seconds;) {
        ssize_t got = recv(process->socket, message, sizeof *message, MSG_TRUNC);
        if (got == sizeof *message && message->word >= RUNNER_READY &&
            message->word <= RUNNER_ENDED)
            return REPLY_RECEIVED;
        if (got < 0 ? errno != EINTR && errno != EAGAIN : got == 0 && is_hung_up(process->socket))
            return REPLY_CLOSED;
        waited += got < 0 && errno == EAGAIN;
    }
    return REPLY_NONE;
}

// Time in which the worker was short of a core does not count.
static enum reply receive_patiently(struct harness_process *process, struct runner_message *message,
                                    uint64_t seconds)
{
    enum reply reply = receive(process, message, 1);
    double start = reply == REPLY_NONE ? load_free_time(process->worker) : 0;
    while (reply == REPLY_NONE && load_free_time(process->worker) - start < (double)seconds)
        reply = receive(process, message, 1);
    return reply;
}

static void send_word(struct harness_process *process, enum runner_word word)
{
    struct runner_message message = {word, process->request};
    TEMP_FAILURE_RETRY(send(process->socket, &message, sizeof message, MSG_NOSIGNAL));
}

// Waits for a worker that is ready, through the end of any that was there before.
static bool await_worker(struct harness_process *process, struct error *error)
{
    for (unsigned lost = 0; lost <= MOST_LOST_WORKERS; lost++) {
        struct runner_message message;
        enum reply reply = receive(process, &message, START_SECONDS);
        if (reply != REPLY_RECEIVED)
            return give_up(process, reply == REPLY_CLOSED ? "it ended" : "it does not answer",
                           error);
        if (message.word == RUNNER_READY) {
            process->worker = (pid_t)message.value;
            process->is_fresh = true;
            return true;
        }
        // A worker that could not start has said why, and so would the next.
        if (message.word == RUNNER_ENDED && WIFEXITED(message.value) && WEXITSTATUS(message.value))
            break;
    }
    return give_up(process, "its workers end as they start", error);
}

static void read_layout(struct harness_process *process)
{
    const struct shared *shared = process->view.shared;
    struct runner_map *map = &process->view.map;
    map->counts = shared->map;
    map->size = MIN_OF(shared->map_size, SHARED_MAP_SIZE);
    map->first_edge = MIN_OF(shared->first_edge, map->size);
    map->contexts = MAX_OF(shared->contexts, 1);
    map->edges = MAX_OF((map->size - map->first_edge) / map->contexts, 1);
    map->batch_size = MAX_OF(MIN_OF(shared->batch_map_size, SHARED_MAP_SIZE), BATCH_LINE);
    map->slowdown = MAX_OF(shared->slowdown, 1);
    process->view.has_sanitizer = shared->has_sanitizer;
}

struct harness_process *harness_process_start(const char *launcher, const char *harness, int output,
                                              struct error *error)
{
    const char *line[] = {launcher, harness, RUNNER_ARGUMENT};
    struct words argv = {line + !launcher, COUNT_OF(line) - !launcher};
    struct harness_process *process = memory_alloc(sizeof *process);
    process->socket = process->errors = -1;
    process->view.shared = sharing_open(&process->shared_fd, error);
    if (!process->view.shared || !launch(process, argv, output, error) ||
        !await_worker(process, error)) {
        harness_process_stop(process);
        return NULL;
    }
    read_layout(process);
    return process;
}

void harness_process_stop(struct harness_process *process)
{
    if (!process)
        return;
    end_harness(process);
    if (process->socket >= 0)
        close(process->socket);
    if (process->errors >= 0)
        close(process->errors);
    sharing_close(process->view.shared, process->shared_fd);
    free(process);
}

static const struct shared_run *copy_result(struct harness_process *process)
{
    sharing_copy_run(&process->result, &process->view.shared->run);
    return &process->result;
}

// The result of a worker that ended without recording one.
static const struct shared_run *invent_result(struct harness_process *process, int status,
                                              bool was_killed)
{
    struct shared_run *result = &process->result;
    copy_result(process);
    result->allocated = 0;
    result->outcome = WIFEXITED(status) ? OUTCOME_EXIT : OUTCOME_FAULT;
    result->fault = (struct shared_fault){.statement = result->statement, .object = NO_STATEMENT};
    if (result->outcome == OUTCOME_FAULT) {
        result->fault.kind = was_killed ? FAULT_TIMEOUT : FAULT_LOST;
        result->fault.signal = (uint32_t)WTERMSIG(status);
    }
    return result;
}

static const struct shared_run *await_result(struct harness_process *process, uint32_t timeout_ms,
                                             struct error *error)
{
    uint64_t seconds =
        GRACE_SECONDS + (uint64_t)timeout_ms * process->view.map.slowdown * GRACE_FACTOR / 1000;
    for (unsigned lost = 0; lost <= MOST_LOST_WORKERS; lost++) {
        struct runner_message message;
        enum reply reply = receive_patiently(process, &message, timeout_ms ? seconds : UINT64_MAX);
        bool was_killed = reply == REPLY_NONE && getpgid(process->worker) == process->harness &&
                          kill(process->worker, SIGKILL) == 0;
        if (reply == REPLY_NONE)
            reply = receive(process, &message, START_SECONDS);
        if (reply != REPLY_RECEIVED)
            break;
        process->is_fresh = false;
        if (message.word == RUNNER_DONE && !was_killed)
            return copy_result(process);
        bool had_it =
            __atomic_load_n(&process->view.shared->started, __ATOMIC_ACQUIRE) == process->request &&
            process->view.shared->starter == (uint32_t)process->worker;
        process->worker = 0;
        if (had_it)
            return process->view.shared->finished == process->request
                       ? copy_result(process)
                       : invent_result(process, (int)message.value, was_killed);
        // The worker was gone before the request came. The next takes it, and may have by now.
        if (!await_worker(process, error))
            return NULL;
    }
    give_up(process, "it ended while it ran a program", error);
    return NULL;
}

const struct shared_run *harness_process_run(struct harness_process *process,
                                             const struct order *order, struct error *error)
{
    struct shared *shared = process->view.shared;
    if (!process->harness) {
        error_format(error, "the harness is no longer running");
        return NULL;
    }
    if (process->worker && order->flags & RUN_FRESH && !process->is_fresh) {
        send_word(process, RUNNER_QUIT);
        process->worker = 0;
    }
    if (!process->worker && !await_worker(process, error))
        return NULL;
    // What is too long for a program is cut to something that is refused as damaged.
    process->view.last = *order;
    process->view.last.program = shared->input.data;
    process->view.last.size = order->size <= LIMIT_FILE_SIZE ? order->size : WIRE_MAGIC_SIZE;
    shared->input.size = (uint32_t)process->view.last.size;
    if (order->size > 0)
        memcpy(shared->input.data, order->program, process->view.last.size);
    shared->timeout_ms = order->timeout_ms;
    shared->observe = order->flags & RUN_OBSERVE;
    shared->holders = order->flags & RUN_HOLDERS;
    shared->exact = order->exact;
    shared->scrutiny = order->scrutiny;
    shared->compare = order->flags & RUN_COMPARE;
    shared->gather = order->flags & RUN_GATHER;
    shared->measure = order->flags & RUN_MEASURE;
    needs_copy(&shared->needs, order->needs);
    shared->outputs.count = 0;
    if (shared->compare)
        memset(&shared->comparisons, 0, offsetof(struct comparisons, items));
    shared->slow_ms = order->batch ? order->batch->slow_ms : 0;
    shared->slow_limit_ms = order->batch ? order->batch->slow_limit_ms : 0;
    process->request++;
    send_word(process, order->batch ? RUNNER_BATCH : RUNNER_RUN);
    uint32_t granted = order->timeout_ms ? needs_of_dearest(order->needs).ms : 0;
    return await_result(process, order->timeout_ms + granted, error);
}

const struct harness_view *harness_process_view(const struct harness_process *process)
{
    return &process->view;
}
