// Verbs lock build.json, which a build replaces last. A bare afl-fuzz knows nothing of that, and
// shows by the lock on its instance, or by the harness that it runs.
#include "campaign/lock.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECONDS_TO_LET_GO 3.0

enum {
    POLL_MICROSECONDS = 100000,
};

static int held = -1, held_output = -1;
static bool is_alone;

// Where the file system has no locks, going on without one is the lesser harm.
static bool lock(const char *dir, int operation)
{
    char *path = memory_format("%s/build.json", dir);
    struct stat locked, present;
    bool is_taken = false;
    do {
        if (held >= 0)
            close(held);
        held = open(path, O_RDONLY | O_CLOEXEC);
        is_taken =
            held >= 0 && TEMP_FAILURE_RETRY(flock(held, operation)) != 0 && errno == EWOULDBLOCK;
    } while (!is_taken && fstat(held, &locked) == 0 && stat(path, &present) == 0 &&
             locked.st_ino != present.st_ino);
    free(path);
    return !is_taken;
}

void lock_share(const char *dir)
{
    is_alone = false;
    lock(dir, LOCK_SH);
}

// Linux lets nobody write to a program that is running.
static bool is_running(const char *program)
{
    int fd = open(program, O_WRONLY | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    return fd < 0 && errno == ETXTBSY;
}

// Takes the kind of lock that afl-fuzz holds on its folder. A missing folder needs none, and gives
// -1. False when the folder is in use.
static bool lock_folder(const char *folder, int *fd, struct error *error)
{
    *fd = file_lock(folder, false);
    return *fd >= 0 || errno != EWOULDBLOCK ||
           error_set(error,
                     "%s is in use by another callfuzz or afl-fuzz; stop that one, or watch it "
                     "with 'callfuzz status'",
                     folder);
}

bool lock_check_instance(const char *instance, struct error *error)
{
    int fd;
    bool is_free = lock_folder(instance, &fd, error);
    if (fd >= 0)
        close(fd);
    return is_free;
}

static bool refuse(const char *dir, struct error *error)
{
    return error_set(error, "%s is in use by another callfuzz or afl-fuzz; stop that one first",
                     dir);
}

bool lock_check_idle(const char *dir, struct error *error)
{
    struct arena arena = {0};
    struct file_list instances = {0};
    file_list(file_join(&arena, dir, "out"), &arena, &instances);
    bool is_used = is_running(file_join(&arena, dir, "harness"));
    for (size_t i = 0; !is_used && i < instances.count; i++)
        is_used = !lock_check_instance(instances.paths[i], NULL);
    arena_free(&arena);
    return !is_used || refuse(dir, error);
}

bool lock_alone(const char *dir, struct error *error)
{
    if (is_alone)
        return true;
    is_alone = lock(dir, LOCK_EX | LOCK_NB) && lock_check_idle(dir, error);
    if (!is_alone)
        lock_share(dir);
    return is_alone || refuse(dir, error);
}

// A process that was just stopped is still on its way out.
bool lock_pause(double start)
{
    if (clock_now() - start > SECONDS_TO_LET_GO)
        return false;
    usleep(POLL_MICROSECONDS);
    return true;
}

bool lock_await(bool (*attempt)(const char *, struct error *), const char *dir, struct error *error)
{
    for (double start = clock_now(); !attempt(dir, error);)
        if (!lock_pause(start))
            return false;
    return true;
}

bool lock_output(const char *dir, struct error *error)
{
    char *out = memory_format("%s/out", dir);
    bool is_ours = held_output >= 0 || lock_folder(out, &held_output, error);
    free(out);
    return is_ours;
}

void lock_release_output(void)
{
    if (held_output >= 0)
        close(held_output);
    held_output = -1;
}
