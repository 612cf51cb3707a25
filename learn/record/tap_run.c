// Starts the user's command as a shell would, with the recorder preloaded.
#include "learn/record/tap.h"

#include "base/file.h"
#include "base/process.h"
#include "learn/record/listener.h"
#include "protocol/tap.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"

enum {
    LONGEST_FOLDER = 64, // A socket's path is short.
};

static volatile sig_atomic_t running_test;

// LD_PRELOAD has no way to quote a path.
static char *make_folder(struct arena *arena, struct error *error)
{
    const char *base = getenv("TMPDIR");
    if (!base || *base != '/' || strlen(base) > LONGEST_FOLDER ||
        base[strspn(base, PLAIN_CHARACTERS)])
        base = "/tmp";
    char *folder = mkdtemp(arena_format(arena, "%s/callfuzz-record-XXXXXX", base));
    if (!folder)
        error_format(error, "cannot make a folder in %s: %s", base, strerror(errno));
    return folder;
}

static int open_socket(const char *folder, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    error_format(error, "cannot listen at %s: %s", address.sun_path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

static void add_to_variable(struct arena *arena, struct words *changes, const char *name,
                            const char *part)
{
    const char *old = getenv(name);
    words_add(arena, changes,
              arena_format(arena, "%s=%s%s%s", name, old ? old : "", old && *old ? ":" : "", part));
}

// The terminal's signals reach the test by themselves.
static void pass_on(int number)
{
    if (number == SIGTERM && running_test)
        kill(running_test, number);
}

static bool run(struct trace *trace, const struct command *command, int socket, int *status,
                struct error *error)
{
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM};
    struct sigaction before[COUNT_OF(signals)];
    pid_t test = 0;
    if (!process_start_as_is(command, &test, error))
        return false;
    running_test = test;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = pass_on, .sa_flags = SA_RESTART},
                  &before[i]);
    bool served = listener_serve(trace, socket, test, error);
    running_test = 0;
    *status = process_wait(test);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &before[i], NULL);
    return served;
}

static bool start_misses(const struct api *api, const char *path, struct error *error)
{
    size_t size = api->function_count * sizeof(struct tap_misses);
    void *zeros = memory_alloc(size);
    bool written = file_write(path, zeros, size, error);
    free(zeros);
    return written;
}

// A test that empties the temporary folder has removed the file, and its recorded calls still
// count.
static void take_misses(struct trace *trace, const char *path)
{
    const enum fate fates[TAP_MISSES] = {
        [TAP_MISS_PAUSED] = FATE_PAUSED,
        [TAP_MISS_STOPPED] = trace->is_full ? FATE_FULL : FATE_UNREADABLE,
        [TAP_MISS_IN_CALLBACK] = FATE_IN_CALLBACK,
    };
    struct buffer bytes = {0};
    if (file_read(path, trace->prog.api->function_count * sizeof(struct tap_misses), &bytes,
                  NULL)) {
        const struct tap_misses *misses = (const void *)bytes.data;
        for (size_t i = 0; i < bytes.size / sizeof *misses; i++)
            for (enum tap_miss why = 0; why < TAP_MISSES; why++)
                trace->fates[i].calls[fates[why]] += misses[i].calls[why];
    }
    buffer_free(&bytes);
}

bool tap_run(struct trace *trace, const char *runtime, const struct command *test, int *status,
             struct error *error)
{
    struct arena arena = {0};
    const char *folder = make_folder(&arena, error);
    const char *misses = folder ? file_join(&arena, folder, "misses") : NULL;
    int socket = folder && tap_build(trace->prog.api, runtime, folder, error) &&
                         start_misses(trace->prog.api, misses, error)
                     ? open_socket(folder, error)
                     : -1;
    bool done = socket >= 0;
    if (done) {
        struct command command = {.argv = test->argv};
        words_add_all(&arena, &command.environment, &test->environment);
        add_to_variable(&arena, &command.environment, "LD_PRELOAD",
                        arena_format(&arena, "%s/recorder.so", folder));
        // ASan's shared runtime would refuse to come after the recorder.
        add_to_variable(&arena, &command.environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
        done = run(trace, &command, socket, status, error);
        close(socket);
        take_misses(trace, misses);
    }
    if (folder) {
        file_empty_folder(folder);
        rmdir(folder);
    }
    arena_free(&arena);
    return done;
}
