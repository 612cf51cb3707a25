// A test's files. Its folder is the scratch folder, with links to its data if it needs them. The
// contents of a data file are fuzzed by opening another in its place, however its path was made.
#include "base/memory.h"
#include "drivers/runtime/runtime.h"
#include "sandbox/denied.h"
#include "sandbox/scratch.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGEST_DATA_FILE = 256 << 10,
    HOME_LOWEST_FD = 220,
};

static int first_folder = -1;
static bool is_running;
static char marked[PATH_MAX]; // The latest path that was passed to the library as one.

static int open_really(int folder, const char *path, int flags, mode_t mode)
{
    return (int)syscall(SYS_openat, folder, path, flags, mode);
}

// Before the tests' own constructors, which may ask where temporary files go.
__attribute__((constructor(101))) static void make_scratch(void)
{
    char why[512], folder[PATH_MAX];
    int here = open_really(AT_FDCWD, ".", O_PATH | O_DIRECTORY, 0);
    first_folder = fcntl(here, F_DUPFD_CLOEXEC, HOME_LOWEST_FD);
    close(here);
    if (!*scratch_path() && !scratch_create(why, sizeof why))
        runtime_quit(why);
    snprintf(folder, sizeof folder, "%s/", scratch_path());
    setenv("TMPDIR", scratch_path(), 1);
    setenv("TEST_TMPDIR", folder, 1);
    files_end();
}

static void link_entries(const char *home)
{
    DIR *folder = opendir(home);
    char target[PATH_MAX];
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        snprintf(target, sizeof target, "%s/%s", home, entry->d_name);
        if (*entry->d_name != '.' && symlink(target, entry->d_name) != 0)
            break;
    }
    if (folder)
        closedir(folder);
}

void files_begin(const char *home)
{
    scratch_clear();
    if (chdir(*home == HOME_INSIDE ? home + 1 : scratch_path()) != 0)
        runtime_quit("the folder of a test's data is gone; run 'callfuzz drivers' again");
    if (*home == HOME_LINKED)
        link_entries(home + 1);
    is_running = true;
}

// libFuzzer's own paths are relative to where it was started.
void files_end(void)
{
    is_running = false;
    if (first_folder >= 0 && fchdir(first_folder) != 0)
        first_folder = -1;
}

const char *callfuzz_path(const char *path)
{
    if (path && notes_recording())
        snprintf(marked, sizeof marked, "%s", path);
    return path;
}

static bool is_under(const char *path, const char *folder)
{
    return strncmp(path, folder, strlen(folder)) == 0;
}

// The scratch folder's name differs from run to run.
static const char *key_of(const char *path)
{
    return is_under(path, scratch_path()) ? path + strlen(scratch_path()) : path;
}

// A file that the test or the library wrote is a result, unless the library is told to read it.
static bool is_data(const char *path)
{
    static const char *const system[] = {"/etc/", "/proc/",   "/sys/",      "/dev/",
                                         "/lib/", "/usr/lib", "/usr/share/"};
    char real[PATH_MAX];
    struct stat status;
    if (!realpath(path, real) || stat(real, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > LARGEST_DATA_FILE)
        return false;
    if (strcmp(path, marked) == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(system); i++)
        if (is_under(real, system[i]))
            return false;
    return !is_under(real, scratch_path());
}

static void note_opening(const char *path, bool only_reads)
{
    bool is_missing = only_reads && *path != '/' && access(path, F_OK) != 0;
    notes_add(NOTE_PATH, is_missing, path, strlen(path));
    char *note = only_reads && is_data(path) ? malloc(PATH_MAX + LARGEST_DATA_FILE) : NULL;
    if (!note)
        return;
    size_t head = (size_t)snprintf(note, PATH_MAX, "%s", key_of(path)) + 1;
    int fd = open_really(AT_FDCWD, path, O_RDONLY, 0);
    ssize_t size = read(fd, note + head, LARGEST_DATA_FILE);
    if (size >= 0)
        notes_add(NOTE_FILE, 0, note, head + (size_t)size);
    close(fd);
    free(note);
}

// Gives the path to open in place of `path`.
static const char *route(const char *path, bool only_reads, char other[PATH_MAX])
{
    if (!is_running || !path)
        return path;
    if (notes_recording())
        note_opening(path, only_reads);
    uint32_t slot = 0;
    const struct slot_value *value = only_reads ? values_of_file(key_of(path), &slot) : NULL;
    if (!value)
        return path;
    snprintf(other, PATH_MAX, "%s/.callfuzz-%u", scratch_path(), slot);
    int fd = open_really(AT_FDCWD, other, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    if (fd >= 0 && write(fd, value->data, value->size) < 0)
        unlink(other);
    close(fd);
    return other;
}

// After an attempt to open a file has failed.
static void note_denial(const char *path, bool only_reads)
{
    char real[PATH_MAX];
    int cause = errno;
    const char *line =
        cause == EACCES && only_reads && realpath(path, real) ? denied_note(real) : NULL;
    if (line)
        fputs(line, stderr);
    errno = cause;
}

static int open_routed(int folder, const char *path, int flags, va_list rest)
{
    char other[PATH_MAX];
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    bool only_reads = (flags & O_ACCMODE) == O_RDONLY;
    if (folder != AT_FDCWD)
        return open_really(folder, path, flags, mode);
    int fd = open_really(folder, route(path, only_reads, other), flags, mode);
    if (fd < 0)
        note_denial(path, only_reads);
    return fd;
}

HOOK int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_routed(AT_FDCWD, path, flags, rest);
    va_end(rest);
    return fd;
}

HOOK int openat(int folder, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_routed(folder, path, flags, rest);
    va_end(rest);
    return fd;
}

HOOK FILE *fopen(const char *path, const char *mode)
{
    static FILE *(*next)(const char *, const char *);
    char other[PATH_MAX];
    if (!next)
        next = (FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "fopen");
    bool only_reads = *mode == 'r' && !strchr(mode, '+');
    FILE *file = next(route(path, only_reads, other), mode);
    if (!file)
        note_denial(path, only_reads);
    return file;
}

HOOK int open64(const char *path, int flags, ...) SAME_AS(open);
HOOK int openat64(int folder, const char *path, int flags, ...) SAME_AS(openat);
HOOK FILE *fopen64(const char *path, const char *mode) SAME_AS(fopen);
