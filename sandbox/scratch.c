// The scratch folder belongs to a cleaner: a small process in a session of its own, which makes the
// folder, waits for a pipe to reach its end, and removes the folder. The harness and its children
// hold the other end of the pipe, so that even SIGKILL at any moment leaves nothing behind.
#include "sandbox/scratch.h"

#include "base/memory.h"
#include "sandbox/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    // What remove_entries returns in place of a descriptor.
    EMPTIED = -1,
    STUCK = -2,
};

// The cleaner's one message. It is short enough for a pipe to deliver it whole.
static struct {
    int cause; // An errno, or 0 when the folder exists.
    char path[256];
} scratch;

static int own_fd = -1;
static ino64_t kept[256];
static size_t kept_count;

bool scratch_owns(int fd)
{
    return fd == own_fd;
}

const char *scratch_path(void)
{
    return scratch.path;
}

static int enter_subfolder(int folder, const char *name)
{
    if (faccessat(folder, name, R_OK | W_OK | X_OK, 0) != 0 &&
        fchmodat(folder, name, S_IRWXU, 0) != 0)
        return STUCK;
    int fd = openat(folder, name, OPEN_FOLDER);
    return fd < 0 ? STUCK : fd;
}

// Removes entries until it meets a subfolder that is not empty, and returns a descriptor for that.
static int remove_entries(int folder)
{
    struct listing listing = {.folder = folder, .read = getdents64};
    for (const struct dirent64 *entry; (entry = listing_next(&listing));) {
        if (unlinkat(folder, entry->d_name, 0) == 0)
            continue;
        if (errno != EISDIR)
            return STUCK;
        if (unlinkat(folder, entry->d_name, AT_REMOVEDIR) != 0)
            return errno == ENOTEMPTY ? enter_subfolder(folder, entry->d_name) : STUCK;
    }
    return listing.size == 0 ? EMPTIED : STUCK;
}

// Each round goes down from the top and empties one folder, so any depth takes constant memory.
static bool empty_folder(int parent, const char *name)
{
    for (;;) {
        int folder = enter_subfolder(parent, name);
        size_t visited = 0;
        for (; folder >= 0; visited++) {
            int next = remove_entries(folder);
            close(folder);
            folder = next;
        }
        if (folder == STUCK || visited == 1)
            return folder == EMPTIED;
    }
}

static bool remove_entry(int parent, const char *name)
{
    return unlinkat(parent, name, 0) == 0 || (errno == EISDIR && empty_folder(parent, name) &&
                                              unlinkat(parent, name, AT_REMOVEDIR) == 0);
}

// Visits each entry of a folder, until one fails. Folders are opened by name, since a library
// could have put another behind a kept descriptor.
static bool visit_entries(int parent, const char *name, bool (*visit)(int, const struct dirent64 *))
{
    int folder = enter_subfolder(parent, name);
    struct listing listing = {.folder = folder, .read = getdents64};
    bool done = folder >= 0;
    for (const struct dirent64 *entry; done && (entry = listing_next(&listing));)
        done = visit(folder, entry);
    if (folder >= 0)
        close(folder);
    return done;
}

static bool keep_entry(int folder, const struct dirent64 *entry)
{
    if (kept_count == COUNT_OF(kept))
        return false;
    kept[kept_count++] = entry->d_ino;
    return entry->d_type != DT_DIR || visit_entries(folder, entry->d_name, keep_entry);
}

void scratch_keep(void)
{
    visit_entries(AT_FDCWD, scratch.path, keep_entry);
}

static bool remove_unless_kept(int folder, const struct dirent64 *entry)
{
    for (size_t i = 0; i < kept_count; i++)
        if (kept[i] == entry->d_ino)
            return entry->d_type != DT_DIR ||
                   visit_entries(folder, entry->d_name, remove_unless_kept);
    return remove_entry(folder, entry->d_name);
}

bool scratch_clear(void)
{
    return visit_entries(AT_FDCWD, scratch.path, remove_unless_kept);
}

static bool make_folder_in(const char *parent, bool only_in_memory)
{
    struct statfs system;
    if (!parent || parent[0] != '/' || statfs(parent, &system) != 0 ||
        (only_in_memory && system.f_type != TMPFS_MAGIC))
        return false;
    int length = snprintf(scratch.path, sizeof scratch.path, "%s/callfuzz-XXXXXX", parent);
    return (size_t)length < sizeof scratch.path && mkdtemp(scratch.path);
}

static bool make_folder(void)
{
    const char *parents[] = {"/dev/shm", getenv("TMPDIR"), "/tmp"};
    for (size_t i = 0; i < 2 * COUNT_OF(parents); i++) {
        if (make_folder_in(parents[i % COUNT_OF(parents)], i < COUNT_OF(parents)))
            return true;
    }
    return false;
}

static void close_from(int lowest)
{
    if (syscall(SYS_close_range, lowest, UINT_MAX, 0) == 0)
        return;
    for (long fd = lowest, limit = sysconf(_SC_OPEN_MAX); fd < limit; fd++)
        close((int)fd);
}

static _Noreturn void run_cleaner(int alive, int report)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_NAME, "callfuzz-sweep");

    scratch.cause = make_folder() ? 0 : errno;
    bool reported = write(report, &scratch, sizeof scratch) == sizeof scratch;
    if (scratch.cause != 0)
        _exit(1);
    dup2(alive, STDIN_FILENO);
    close_from(STDIN_FILENO + 1);
    char ignored[64];
    while (reported && read(STDIN_FILENO, ignored, sizeof ignored) > 0)
        continue;
    _exit(scratch_clear() && rmdir(scratch.path) == 0 ? 0 : 1);
}

// Forks twice, so that the cleaner is in nobody's way: not a child, and not in our process group.
static bool spawn_cleaner(const int alive[2], const int report[2])
{
    pid_t child = fork();
    if (child == 0) {
        close(alive[1]);
        close(report[0]);
        setsid();
        if (fork() == 0)
            run_cleaner(alive[0], report[1]);
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return child > 0;
}

// Returns an errno, or 0 when the cleaner has made the folder.
static int ask_cleaner(const int alive[2])
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    int cause = spawn_cleaner(alive, report) ? 0 : errno;
    close(report[1]);
    if (cause == 0) {
        ssize_t got = TEMP_FAILURE_RETRY(read(report[0], &scratch, sizeof scratch));
        cause = got == sizeof scratch ? scratch.cause : EAGAIN;
    }
    close(report[0]);
    return cause;
}

static int create_and_enter(void)
{
    int alive[2];
    if (pipe2(alive, O_CLOEXEC) != 0)
        return errno;
    int cause = ask_cleaner(alive);
    if (cause == 0 && ((own_fd = fcntl(alive[1], F_DUPFD_CLOEXEC, SCRATCH_LOWEST_FD)) < 0 ||
                       chdir(scratch.path) != 0))
        cause = errno;
    close(alive[0]);
    close(alive[1]);
    return cause;
}

bool scratch_create(char *why, size_t size)
{
    int cause = create_and_enter();
    if (cause != 0)
        snprintf(why, size,
                 "cannot make a scratch folder in /dev/shm, $TMPDIR or /tmp: %s; set TMPDIR to a "
                 "writable folder, and allow at least 256 open files",
                 strerror(cause));
    return cause == 0;
}
