#include "learn/record/capture/remote.h"

#include "base/file.h"
#include "protocol/wire.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    PAGES_AT_ONCE = 64,
    LARGEST_MAPS = 16 << 20,
    ENVIRONMENT_FIELD = 50,                      // Of /proc/PID/stat.
    LARGEST_FILE = LIMIT_FILE_SIZE - (64 << 10), // The rest of a program needs room too.
};

struct remote remote_open(pid_t pid)
{
    struct remote remote = {.pid = pid};
    struct buffer text = {0};
    char *path = memory_format("/proc/%d/stat", pid);
    // The second field is the program's name, in parentheses, and may hold anything.
    char *next = file_read(path, PAGE, &text, NULL) ? strrchr(buffer_text(&text), ')') : NULL;
    for (int field = 2; next && field < ENVIRONMENT_FIELD; field++)
        next = strchr(next + 1, ' ');
    if (next) {
        remote.environment_start = strtoull(next, &next, 10);
        remote.environment_end = strtoull(next, NULL, 10);
    }
    buffer_free(&text);
    free(path);
    return remote;
}

bool remote_is_environment(const struct remote *remote, uint64_t address)
{
    return address >= remote->environment_start && address < remote->environment_end;
}

// The kernel stops only between pieces, so each page is one.
size_t remote_read(const struct remote *remote, uint64_t address, void *bytes, size_t size)
{
    size_t done = 0;
    // What is read past the end of an object on the stack must stop short of the environment.
    if (address < remote->environment_start)
        size = MIN_OF(size, remote->environment_start - address);
    while (done < size) {
        struct iovec pages[PAGES_AT_ONCE], local = {(char *)bytes + done, 0};
        unsigned count = 0;
        for (; count < PAGES_AT_ONCE && done + local.iov_len < size; count++) {
            uint64_t start = address + done + local.iov_len;
            pages[count] = (struct iovec){(void *)start,
                                          MIN_OF(PAGE - start % PAGE, size - done - local.iov_len)};
            local.iov_len += pages[count].iov_len;
        }
        ssize_t got = process_vm_readv(remote->pid, &local, 1, pages, count, 0);
        done += (size_t)MAX_OF(got, 0);
        if (got < (ssize_t)local.iov_len)
            break;
    }
    return done;
}

uint64_t remote_word(const struct remote *remote, uint64_t address)
{
    uint64_t word = 0;
    return remote_read(remote, address, &word, sizeof word) == sizeof word ? word : 0;
}

bool remote_is_readable(const struct remote *remote, uint64_t address)
{
    char byte = 0;
    return address >= PAGE && remote_read(remote, address, &byte, 1) == 1;
}

bool remote_write(const struct remote *remote, uint64_t address, const void *bytes, size_t size)
{
    struct iovec local = {(void *)bytes, size}, there = {(void *)address, size};
    if (process_vm_writev(remote->pid, &local, 1, &there, 1, 0) == (ssize_t)size)
        return true;
    char *path = memory_format("/proc/%d/mem", remote->pid);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool is_written = fd >= 0 && pwrite(fd, bytes, size, (off_t)address) == (ssize_t)size;
    if (fd >= 0)
        close(fd);
    free(path);
    return is_written;
}

// To patch a page splits its mapping, so they are told apart by their files.
bool remote_share_mapping(const struct remote *remote, uint64_t a, uint64_t b)
{
    struct buffer text = {0};
    char *path = memory_format("/proc/%d/maps", remote->pid);
    uint64_t inodes[2] = {0, 1};
    char *line = file_read(path, LARGEST_MAPS, &text, NULL) ? buffer_text(&text) : NULL;
    for (char *next; line && (next = strchr(line, '\n')); line = next + 1) {
        uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
        for (int field = 0; field < 3; field++)
            line += 1 + strcspn(line + 1, " ");
        inodes[0] = a >= start && a < end ? strtoull(line, NULL, 10) : inodes[0];
        inodes[1] = b >= start && b < end ? strtoull(line, NULL, 10) : inodes[1];
    }
    buffer_free(&text);
    free(path);
    return inodes[0] == inodes[1];
}

size_t remote_string_length(const struct remote *remote, uint64_t address, size_t most)
{
    char page[PAGE];
    for (size_t done = 0, got = 1; done < most && got; done += got) {
        got = remote_read(remote, address + done, page, PAGE - (address + done) % PAGE);
        const char *end = memchr(page, 0, got);
        if (end)
            return done + (size_t)(end - page) < most ? done + (size_t)(end - page) : SIZE_MAX;
    }
    return SIZE_MAX;
}

// To open a pipe or a device could take data from the test.
static void read_file(const char *path, off_t from, struct remote_file *file)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    file->is_open = true;
    file->inode = status.st_ino;
    int fd = S_ISREG(status.st_mode) && !file->is_for_writing && status.st_size > from
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    if (fd < 0)
        return;
    size_t size = MIN_OF((size_t)(status.st_size - from), LARGEST_FILE);
    ssize_t got = pread(fd, buffer_reserve(&file->contents, size), size, from);
    file->contents.size = (size_t)MAX_OF(got, 0);
    close(fd);
}

void remote_path(const struct remote *remote, const char *path, struct remote_file *file)
{
    char *seen = memory_format("/proc/%d/%s/%s", remote->pid, *path == '/' ? "root" : "cwd", path);
    read_file(seen, 0, file);
    free(seen);
}

void remote_descriptor(const struct remote *remote, int fd, off_t unread, struct remote_file *file)
{
    struct arena arena = {0};
    struct buffer text = {0};
    if (fd >= 0 &&
        file_read(arena_format(&arena, "/proc/%d/fdinfo/%d", remote->pid, fd), PAGE, &text, NULL)) {
        const char *position = strstr(buffer_text(&text), "pos:"),
                   *flags = strstr(buffer_text(&text), "flags:");
        off_t from = position ? strtoll(position + strlen("pos:"), NULL, 10) - unread : 0;
        file->is_for_writing =
            flags && (strtol(flags + strlen("flags:"), NULL, 8) & O_ACCMODE) == O_WRONLY;
        read_file(arena_format(&arena, "/proc/%d/fd/%d", remote->pid, fd), MAX_OF(from, 0), file);
    }
    buffer_free(&text);
    arena_free(&arena);
}

// glibc has read ahead into the stream's buffer.
void remote_stream(const struct remote *remote, uint64_t address, struct remote_file *file)
{
    uint64_t next = remote_word(remote, address + offsetof(FILE, _IO_read_ptr));
    uint64_t end = remote_word(remote, address + offsetof(FILE, _IO_read_end));
    int fd = -1;
    remote_read(remote, address + offsetof(FILE, _fileno), &fd, sizeof fd);
    remote_descriptor(remote, fd, (off_t)(end - next), file);
}
