// The harness forks a worker, which takes requests from a socket and resets itself between them.
// When a worker ends, the harness says so and forks the next. A worker watches its own time; the
// runner steps in only when one has gone silent for far too long.
#include "learn/runner.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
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

struct runner {
    pid_t harness; // 0 once it is gone.
    pid_t worker;  // 0 until the next one is ready.
    bool is_fresh; // The worker has run nothing.
    int socket;
    int errors; // What the harness wrote while it started.
    int shared_fd;
    struct shared *shared;
    uint32_t request;
    uint32_t slowdown;
    uint32_t tight_size;
    struct runner_map map;
    struct shared_run result;
};

struct shared *runner_make_shared(int *fd, struct error *error)
{
    struct shared *shared = MAP_FAILED;
    *fd = memfd_create("callfuzz", MFD_CLOEXEC);
    if (*fd >= 0 && ftruncate(*fd, sizeof *shared) == 0)
        shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    if (shared == MAP_FAILED) {
        error_format(error, "cannot make memory to share with the harness: %s", strerror(errno));
        runner_free_shared(NULL, *fd);
        *fd = -1;
        return NULL;
    }
    shared->version = SHARED_VERSION;
    return shared;
}

void runner_free_shared(struct shared *shared, int fd)
{
    if (shared)
        munmap(shared, sizeof *shared);
    if (fd >= 0)
        close(fd);
}

void runner_copy_fault(struct shared_fault *to, const struct shared_fault *from)
{
    *to = *from;
    to->kind = to->kind < FAULT_KINDS ? to->kind : FAULT_LOST;
    to->statement = to->statement < LIMIT_STATEMENTS ? to->statement : NO_STATEMENT;
    to->object = to->object < LIMIT_STATEMENTS ? to->object : NO_STATEMENT;
    to->frame_count = MIN_OF(to->frame_count, SHARED_FRAMES);
    for (size_t i = 0; i < SHARED_FRAMES; i++)
        to->frames[i].module[sizeof to->frames[i].module - 1] = '\0';
    to->message[sizeof to->message - 1] = '\0';
}

// The caller's environment without what afl-fuzz put there for its own target.
static char **make_environment(struct arena *arena)
{
    static const char *const dropped[] = {"AFL_", "__AFL_", "___AFL_", SHARED_VARIABLE,
                                          "LD_BIND_NOW"};
    char **variables = NULL;
    size_t count = 0;
    for (char **variable = environ; *variable; variable++) {
        size_t i = 0;
        while (i < COUNT_OF(dropped) && strncmp(*variable, dropped[i], strlen(dropped[i])) != 0)
            i++;
        if (i == COUNT_OF(dropped))
            ARENA_PUSH(arena, variables, count, *variable);
    }
    ARENA_PUSH(arena, variables, count, arena_format(arena, SHARED_VARIABLE "=%d", RUNNER_SHARED));
    // A reset would undo lazy binding each time.
    ARENA_PUSH(arena, variables, count, arena_format(arena, "LD_BIND_NOW=1"));
    ARENA_PUSH(arena, variables, count, NULL);
    return variables;
}

// Gives the harness these descriptors and no others. They go by way of numbers above all of the
// targets, in case one is itself a target.
static void plan_descriptors(posix_spawn_file_actions_t *actions, const struct runner *runner,
                             int socket, int null, bool show_output)
{
    const struct {
        int from, to;
    } moves[] = {
        {null, STDIN_FILENO},
        {show_output ? STDOUT_FILENO : null, STDOUT_FILENO},
        {runner->errors, STDERR_FILENO},
        {socket, RUNNER_SOCKET},
        {show_output ? STDERR_FILENO : null, RUNNER_ERRORS},
        {runner->shared_fd, RUNNER_SHARED},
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

// Returns an errno, or 0.
static int spawn(struct runner *runner, const char *path, int socket, bool show_output)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    plan_descriptors(&actions, runner, socket, null, show_output);

    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    struct arena arena = {0};
    char *argv[] = {(char *)path, RUNNER_ARGUMENT, NULL};
    pid_t pid = 0;
    int cause = posix_spawn(&pid, path, &actions, &attributes, argv, make_environment(&arena));
    runner->harness = cause == 0 ? pid : 0;
    arena_free(&arena);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(null);
    return cause;
}

static bool launch(struct runner *runner, const char *path, bool show_output, struct error *error)
{
    int ends[2];
    runner->errors = memfd_create("callfuzz-errors", MFD_CLOEXEC);
    if (runner->errors < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, "cannot start %s: %s", path, strerror(errno));
    runner->socket = ends[0];
    struct timeval second = {.tv_sec = 1};
    setsockopt(runner->socket, SOL_SOCKET, SO_RCVTIMEO, &second, sizeof second);
    int cause = spawn(runner, path, ends[1], show_output);
    close(ends[1]);
    if (cause != 0)
        return error_set(error, "cannot start %s: %s; `callfuzz build` makes it", path,
                         strerror(cause));
    return true;
}

// Returns the harness's wait status. Its worker is in its process group.
static int end_harness(struct runner *runner)
{
    int status = 0;
    if (runner->harness > 0) {
        kill(-runner->harness, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(runner->harness, &status, 0));
    }
    runner->harness = runner->worker = 0;
    return status;
}

// Ends the harness, and explains why by what it wrote, or else by `what` happened.
static bool give_up(struct runner *runner, const char *what, struct error *error)
{
    int status = end_harness(runner);
    char text[2048];
    off_t start = MAX_OF(lseek(runner->errors, 0, SEEK_END) - (off_t)sizeof text + 1, 0);
    ssize_t size = pread(runner->errors, text, sizeof text - 1, start);
    while (size > 0 && text[size - 1] == '\n')
        size--;
    bool crashed = WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL;
    if (size > 0 && !crashed)
        return error_set(error, "%.*s", (int)size, text);
    return error_set(error,
                     "the harness stopped: %s; check that the library loads and that callfuzz_init "
                     "returns, by running the harness on a seed%s%.*s",
                     crashed ? strsignal(WTERMSIG(status)) : what, size > 0 ? "\n" : "",
                     (int)MAX_OF(size, 0), text);
}

enum hearing {
    HEARD,
    HEARD_NOTHING,
    HEARD_END,
};

static bool is_hung_up(int socket)
{
    struct pollfd watch = {.fd = socket};
    return poll(&watch, 1, 0) > 0;
}

// Where its system calls go unseen, a library can write to the socket too. That is skipped.
static enum hearing receive(struct runner *runner, struct runner_message *message, uint64_t seconds)
{
    for (uint64_t waited = 0; waited < seconds;) {
        ssize_t got = recv(runner->socket, message, sizeof *message, MSG_TRUNC);
        if (got == sizeof *message && message->word >= RUNNER_READY &&
            message->word <= RUNNER_ENDED)
            return HEARD;
        if (got < 0 ? errno != EINTR && errno != EAGAIN : got == 0 && is_hung_up(runner->socket))
            return HEARD_END;
        waited += got < 0 && errno == EAGAIN;
    }
    return HEARD_NOTHING;
}

static void send_word(struct runner *runner, enum runner_word word)
{
    struct runner_message message = {word, runner->request};
    TEMP_FAILURE_RETRY(send(runner->socket, &message, sizeof message, MSG_NOSIGNAL));
}

// Waits for a worker that is ready, through the end of any that was there before.
static bool await_worker(struct runner *runner, struct error *error)
{
    for (unsigned lost = 0; lost <= MOST_LOST_WORKERS; lost++) {
        struct runner_message message;
        enum hearing hearing = receive(runner, &message, START_SECONDS);
        if (hearing != HEARD)
            return give_up(runner, hearing == HEARD_END ? "it ended" : "it does not answer", error);
        if (message.word == RUNNER_READY) {
            runner->worker = (pid_t)message.value;
            runner->is_fresh = true;
            return true;
        }
        // A worker that could not start has said why, and so would the next.
        if (message.word == RUNNER_ENDED && WIFEXITED(message.value) && WEXITSTATUS(message.value))
            break;
    }
    return give_up(runner, "its workers end as they start", error);
}

static void read_layout(struct runner *runner)
{
    const struct shared *shared = runner->shared;
    struct runner_map *map = &runner->map;
    map->counts = shared->map;
    map->size = MIN_OF(shared->map_size, SHARED_MAP_SIZE);
    map->first_edge = MIN_OF(shared->first_edge, map->size);
    map->contexts = MAX_OF(shared->contexts, 1);
    map->edges = MAX_OF((map->size - map->first_edge) / map->contexts, 1);
    runner->slowdown = shared->slowdown;
}

struct runner *runner_start(const char *path, bool show_output, struct error *error)
{
    struct runner *runner = memory_alloc(sizeof *runner);
    runner->socket = runner->errors = -1;
    runner->shared = runner_make_shared(&runner->shared_fd, error);
    if (!runner->shared || !launch(runner, path, show_output, error) ||
        !await_worker(runner, error)) {
        runner_stop(runner);
        return NULL;
    }
    read_layout(runner);
    return runner;
}

void runner_stop(struct runner *runner)
{
    if (!runner)
        return;
    end_harness(runner);
    if (runner->socket >= 0)
        close(runner->socket);
    if (runner->errors >= 0)
        close(runner->errors);
    runner_free_shared(runner->shared, runner->shared_fd);
    free(runner);
}

static void copy_events(struct shared_run *to, const struct shared_run *from)
{
    uint32_t count = from->event_count;
    to->event_count = 0;
    for (uint32_t i = 0; i < MIN_OF(count, SHARED_EVENTS); i++) {
        struct shared_event *event = &to->events[to->event_count];
        *event = from->events[i];
        event->size = MIN_OF(event->size, SHARED_EVENT_BYTES);
        to->event_count += event->kind <= EVENT_CALLBACK && event->origin <= ORIGIN_UNKNOWN &&
                           event->call < LIMIT_STATEMENTS;
    }
}

static const struct shared_run *copy_result(struct runner *runner)
{
    const struct shared_run *from = &runner->shared->run;
    struct shared_run *to = &runner->result;
    uint32_t outcome = from->outcome, statement = from->statement;
    to->outcome = outcome < OUTCOMES ? outcome : OUTCOME_FAULT;
    to->statement = statement < LIMIT_STATEMENTS ? statement : NO_STATEMENT;
    to->allocated = from->allocated;
    if (to->outcome == OUTCOME_FAULT || to->outcome == OUTCOME_REFUSED)
        runner_copy_fault(&to->fault, &from->fault);
    else
        to->fault = (struct shared_fault){.statement = NO_STATEMENT, .object = NO_STATEMENT};
    copy_events(to, from);
    return to;
}

// The result of a worker that ended without recording one.
static const struct shared_run *invent_result(struct runner *runner, int status, bool was_killed)
{
    struct shared_run *result = &runner->result;
    copy_result(runner);
    result->allocated = 0;
    result->outcome = WIFEXITED(status) ? OUTCOME_EXIT : OUTCOME_FAULT;
    result->fault = (struct shared_fault){.statement = result->statement, .object = NO_STATEMENT};
    if (result->outcome == OUTCOME_FAULT) {
        result->fault.kind = was_killed ? FAULT_TIMEOUT : FAULT_LOST;
        result->fault.signal = (uint32_t)WTERMSIG(status);
    }
    return result;
}

static const struct shared_run *await_result(struct runner *runner, uint32_t timeout_ms,
                                             struct error *error)
{
    uint64_t seconds =
        GRACE_SECONDS + (uint64_t)timeout_ms * runner->slowdown * GRACE_FACTOR / 1000;
    for (unsigned lost = 0; lost <= MOST_LOST_WORKERS; lost++) {
        struct runner_message message;
        enum hearing hearing = receive(runner, &message, timeout_ms ? seconds : UINT64_MAX);
        bool was_killed = hearing == HEARD_NOTHING && getpgid(runner->worker) == runner->harness &&
                          kill(runner->worker, SIGKILL) == 0;
        if (hearing == HEARD_NOTHING)
            hearing = receive(runner, &message, START_SECONDS);
        if (hearing != HEARD)
            break;
        runner->is_fresh = false;
        if (message.word == RUNNER_DONE && !was_killed)
            return copy_result(runner);
        runner->worker = 0;
        if (runner->shared->finished == runner->request)
            return copy_result(runner);
        if (runner->shared->started == runner->request)
            return invent_result(runner, (int)message.value, was_killed);
        // The worker was gone before the request came, which now waits for the next.
        if (!await_worker(runner, error))
            return NULL;
    }
    give_up(runner, "it ended while it ran a program", error);
    return NULL;
}

static const struct shared_run *run_once(struct runner *runner, const uint8_t *program, size_t size,
                                         unsigned flags, uint32_t timeout_ms, struct error *error)
{
    struct shared *shared = runner->shared;
    if (!runner->harness) {
        error_format(error, "the harness is no longer running");
        return NULL;
    }
    if (runner->worker && flags & RUN_FRESH && !runner->is_fresh) {
        send_word(runner, RUNNER_QUIT);
        runner->worker = 0;
    }
    if (!runner->worker && !await_worker(runner, error))
        return NULL;
    // What is too long for a program is cut to something that is refused as damaged.
    shared->input.size = size <= LIMIT_FILE_SIZE ? (uint32_t)size : WIRE_MAGIC_SIZE;
    if (size > 0)
        memcpy(shared->input.data, program, shared->input.size);
    shared->timeout_ms = timeout_ms;
    shared->observe = flags & RUN_OBSERVE;
    shared->exact = flags & RUN_EXACT;
    shared->tight_size = runner->tight_size;
    runner->request++;
    send_word(runner, RUNNER_RUN);
    return await_result(runner, timeout_ms, error);
}

// Whether a run went past the end of a block, and that was seen by `signal`.
static bool is_overflow(const struct shared_run *run, uint32_t signal)
{
    const struct shared_fault *fault = &run->fault;
    return run->outcome == OUTCOME_FAULT && fault->signal == signal &&
           (fault->kind == FAULT_HEAP_OVERFLOW || fault->kind == FAULT_OVERRUN) &&
           fault->object_size > 0 && fault->object_offset >= fault->object_size;
}

// A write between a block and its guard is only noticed afterwards. To catch it in the act, the
// program runs again with blocks of that size unaligned, which the library may not put up with.
const struct shared_run *runner_run(struct runner *runner, const uint8_t *program, size_t size,
                                    unsigned flags, uint32_t timeout_ms, struct error *error)
{
    const struct shared_run *run = run_once(runner, program, size, flags, timeout_ms, error);
    bool has_own_heap = runner->slowdown == 1;
    if (!run || !(flags & RUN_EXACT) || !has_own_heap || !is_overflow(run, SIGABRT))
        return run;
    uint32_t usual_size = runner->tight_size;
    runner->tight_size = run->fault.object_size;
    run = run_once(runner, program, size, flags, timeout_ms, error);
    runner->tight_size = usual_size;
    return !run || is_overflow(run, SIGSEGV)
               ? run
               : run_once(runner, program, size, flags, timeout_ms, error);
}

void runner_set_tight_size(struct runner *runner, uint32_t size)
{
    runner->tight_size = size;
}

struct runner_map runner_map(const struct runner *runner)
{
    return runner->map;
}
