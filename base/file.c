#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTIAL ".partial-" // And the id of the process that writes it.

enum {
    OPEN_FOLDERS = 8,
    READ_STEP = 16 << 10,
};

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_folder(struct arena *arena, const char *path)
{
    return file_exists(file_join(arena, path, "."));
}

bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(error, "cannot open %s: %s", path, strerror(errno));
    out->size = 0;
    struct stat status;
    bool fits =
        fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size <= limit;
    ssize_t got = 1;
    while (fits && (got > 0 || (got < 0 && errno == EINTR))) {
        got = read(fd, buffer_reserve(out, READ_STEP), READ_STEP);
        out->size += got > 0 ? (size_t)got : 0;
        fits = out->size <= limit;
    }
    int cause = errno;
    close(fd);
    if (got < 0)
        return error_set(error, "cannot read %s: %s", path, strerror(cause));
    if (!fits)
        return error_set(error, "%s is larger than the limit of %zu bytes", path, limit);
    return true;
}

static bool write_in_place(const char *path, const uint8_t *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    while (size > 0) {
        ssize_t put = write(fd, data, size);
        if (put < 0 && errno == EINTR)
            continue;
        if (put < 0)
            break;
        data += put;
        size -= (size_t)put;
    }
    return close(fd) == 0 && size == 0;
}

static bool write_by_rename(const char *path, const void *data, size_t size)
{
    int folder_length = (int)(file_name(path) - path);
    char *partial = memory_format("%.*s" PARTIAL "%d", folder_length, path, (int)getpid());
    bool written = write_in_place(partial, data, size) && rename(partial, path) == 0;
    int cause = errno;
    if (!written)
        unlink(partial);
    free(partial);
    errno = cause;
    return written;
}

bool file_write(const char *path, const void *data, size_t size, struct error *error)
{
    struct stat status;
    bool special = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    if (special ? write_in_place(path, data, size) : write_by_rename(path, data, size))
        return true;
    return error_set(error, "cannot write %s: %s", path, strerror(errno));
}

bool file_copy(const char *from, const char *to, struct error *error)
{
    struct buffer contents = {0};
    struct stat status;
    bool copied = file_read(from, SIZE_MAX / 2, &contents, error) &&
                  file_write(to, contents.data, contents.size, error) &&
                  ((stat(from, &status) == 0 && chmod(to, status.st_mode & ACCESSPERMS) == 0) ||
                   error_set(error, "cannot set the permissions of %s: %s", to, strerror(errno)));
    buffer_free(&contents);
    return copied;
}

bool file_copy_folder(struct arena *arena, const char *from, const char *to, struct error *error)
{
    struct file_list files = {0};
    file_list(from, arena, &files);
    bool done = file_make_folder(to, error);
    for (size_t i = 0; done && i < files.count; i++) {
        const char *path = files.paths[i], *copy = file_join(arena, to, file_name(path));
        done = file_is_folder(arena, path) ? file_copy_folder(arena, path, copy, error)
                                           : file_copy(path, copy, error);
    }
    return done;
}

bool file_move(const char *from, const char *to, struct error *error)
{
    return rename(from, to) == 0 || error_set(error, "cannot write %s: %s", to, strerror(errno));
}

bool file_link(const char *target, const char *path, struct error *error)
{
    unlink(path);
    return symlink(target, path) == 0 ||
           error_set(error, "cannot make the link %s: %s", path, strerror(errno));
}

bool file_holds(const char *path, const struct buffer *bytes)
{
    struct buffer held = {0};
    bool is_same = file_read(path, bytes->size, &held, NULL) && held.size == bytes->size &&
                   (held.size == 0 || memcmp(held.data, bytes->data, held.size) == 0);
    buffer_free(&held);
    return is_same;
}

bool file_share(const char *from, const char *to, struct error *error)
{
    return link(from, to) == 0 || errno == EEXIST || file_copy(from, to, error);
}

bool file_make_folder(const char *path, struct error *error)
{
    char *parent = memory_format("%s", path);
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(parent, 0777);
        *slash = '/';
    }
    free(parent);
    struct stat status;
    if (mkdir(path, 0777) == 0 ||
        (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return true;
    return error_set(error, "cannot make the folder %s: %s", path, strerror(errno));
}

void file_list(const char *folder, struct arena *arena, struct file_list *list)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            ARENA_PUSH(arena, list->paths, list->count,
                       file_join(arena, folder, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
}

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    if (place->level > 0)
        remove(path);
    return 0;
}

void file_empty_folder(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static int sweep_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    const char *name = path + place->base;
    if (kind != FTW_F || strncmp(name, PARTIAL, strlen(PARTIAL)) != 0)
        return 0;
    pid_t writer = (pid_t)strtol(name + strlen(PARTIAL), NULL, 10);
    if (writer > 0 && kill(writer, 0) != 0 && errno == ESRCH)
        unlink(path);
    return 0;
}

void file_sweep(const char *folder)
{
    nftw(folder, sweep_entry, OPEN_FOLDERS, FTW_PHYS);
}

int file_lock(const char *path, bool waits)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    // Where the file system has no locks, going on without one is the lesser harm.
    if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX | (waits ? 0 : LOCK_NB))) == 0 ||
        errno != EWOULDBLOCK)
        return fd;
    close(fd);
    return -1;
}

const char *file_join(struct arena *arena, const char *folder, const char *name)
{
    return arena_format(arena, "%s/%s", folder, name);
}
