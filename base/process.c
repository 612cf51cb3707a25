#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_STEP = 16 << 10,
    CANNOT_RUN_STATUS = 127,
    SIGNAL_STATUS = 128,
};

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *process_find(struct arena *arena, const char *tool)
{
    if (strchr(tool, '/'))
        return is_executable(tool) ? tool : NULL;
    const char *folders = getenv("PATH");
    for (const char *next = folders ? folders : "/usr/bin:/bin";; next++) {
        int length = (int)strcspn(next, ":");
        const char *path = arena_format(arena, "%.*s%s/%s", length, next, length ? "" : ".", tool);
        if (is_executable(path))
            return path;
        next += length;
        if (!*next)
            return NULL;
    }
}

static bool is_changed(struct arena *arena, const char *variable, const struct words *changes)
{
    size_t length = strcspn(variable, "=");
    const char *name = arena_format(arena, "%.*s", (int)length, variable);
    for (size_t i = 0; i < changes->count; i++) {
        const char *change = changes->items[i];
        if (strchr(change, '=') ? strncmp(change, variable, length + 1) == 0
                                : fnmatch(change, name, 0) == 0)
            return true;
    }
    return false;
}

static char *const *make_environment(struct arena *arena, const struct words *changes)
{
    struct words variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!is_changed(arena, *variable, changes))
            words_add(arena, &variables, *variable);
    for (size_t i = 0; i < changes->count; i++)
        if (strchr(changes->items[i], '='))
            words_add(arena, &variables, changes->items[i]);
    words_add(arena, &variables, NULL);
    return (char *const *)variables.items;
}

static char *const *make_argv(struct arena *arena, const struct command *command)
{
    struct words argv = {0};
    words_add_all(arena, &argv, &command->argv);
    words_add(arena, &argv, NULL);
    return (char *const *)argv.items;
}

static int spawn(const struct command *command, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, pid_t *pid)
{
    struct arena arena = {0};
    int cause =
        posix_spawnp(pid, command->argv.items[0], actions, attributes, make_argv(&arena, command),
                     make_environment(&arena, &command->environment));
    arena_free(&arena);
    return cause;
}

static bool cannot_run(const struct command *command, int cause, struct error *error)
{
    return error_set(error, "cannot run %s: %s", command->argv.items[0], strerror(cause));
}

int process_spawn(const struct command *command, const posix_spawn_file_actions_t *actions,
                  short flags, pid_t *pid)
{
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             (short)(flags | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
    int cause = spawn(command, actions, &attributes, pid);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

bool process_start_as_is(const struct command *command, pid_t *pid, struct error *error)
{
    int cause = spawn(command, NULL, NULL, pid);
    struct arena arena = {0};
    const char *script = cause == ENOEXEC ? process_find(&arena, command->argv.items[0]) : NULL;
    if (script) { // It has no "#!" line, and runs as it would from a shell.
        struct command shell = {.environment = command->environment};
        WORDS_ADD(&arena, &shell.argv, "/bin/sh");
        words_add_all(&arena, &shell.argv, &command->argv);
        shell.argv.items[1] = script;
        cause = spawn(&shell, NULL, NULL, pid);
    }
    arena_free(&arena);
    return cause == 0 || cannot_run(command, cause, error);
}

bool process_start(const struct command *command, int output, int messages, pid_t *pid,
                   struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int cause = process_spawn(command, &actions, 0, pid);
    posix_spawn_file_actions_destroy(&actions);
    return cause == 0 || cannot_run(command, cause, error);
}

static _Noreturn void become(const struct command *command, int output, int messages, pid_t parent)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGINT);

    struct arena arena = {0};
    char *const *argv = make_argv(&arena, command);
    if (getppid() == parent && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(messages, STDERR_FILENO) >= 0 && dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) >= 0)
        execvpe(argv[0], argv, make_environment(&arena, &command->environment));
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv[0], strerror(errno));
    _exit(CANNOT_RUN_STATUS);
}

// posix_spawn has no way to ask for the signal.
bool process_start_tied(const struct command *command, int output, int messages, pid_t *pid,
                        struct error *error)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        return cannot_run(command, errno, error);
    if (child == 0)
        become(command, output, messages, parent);
    *pid = child;
    return true;
}

sigset_t process_hold_stops(void)
{
    sigset_t stops, before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    sigprocmask(SIG_BLOCK, &stops, &before);
    return before;
}

bool process_has_ended(pid_t pid)
{
    siginfo_t end = {0};
    return waitid(P_PID, (id_t)pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid != 0;
}

int process_wait(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0)
        if (errno != EINTR)
            return SIGNAL_STATUS;
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
}

// Reads what is ready, and marks a pipe that has ended so that poll ignores it.
static void read_ready(struct pollfd *source, struct buffer *into)
{
    if (!source->revents)
        return;
    ssize_t got = read(source->fd, buffer_reserve(into, READ_STEP), READ_STEP);
    if (got > 0)
        into->size += (size_t)got;
    else if (got == 0 || errno != EINTR)
        source->fd = -1;
}

static void collect(int output, int messages, struct process_result *result)
{
    struct pollfd sources[] = {{.fd = output, .events = POLLIN},
                               {.fd = messages, .events = POLLIN}};
    while (sources[0].fd >= 0 || sources[1].fd >= 0) {
        if (poll(sources, COUNT_OF(sources), -1) <= 0)
            continue;
        read_ready(&sources[0], &result->output);
        read_ready(&sources[1], &result->messages);
    }
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

bool process_run(const struct command *command, struct process_result *result, struct error *error)
{
    result->output.size = result->messages.size = 0;
    int output[2] = {-1, -1};
    int messages[2] = {-1, -1};
    pid_t pid = 0;
    bool started = pipe2(output, O_CLOEXEC) == 0 && pipe2(messages, O_CLOEXEC) == 0
                       ? process_start(command, output[1], messages[1], &pid, error)
                       : cannot_run(command, errno, error);
    close_if_open(output[1]);
    close_if_open(messages[1]);
    if (started) {
        collect(output[0], messages[0], result);
        result->status = process_wait(pid);
    }
    close_if_open(output[0]);
    close_if_open(messages[0]);
    return started;
}

void process_result_free(struct process_result *result)
{
    buffer_free(&result->output);
    buffer_free(&result->messages);
}
