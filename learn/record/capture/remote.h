// The memory and the files of another process.
#ifndef LEARN_RECORD_CAPTURE_REMOTE_H
#define LEARN_RECORD_CAPTURE_REMOTE_H

#include "base/buffer.h"

#include <stdbool.h>
#include <sys/types.h>

struct remote {
    pid_t pid;
    uint64_t environment_start, environment_end;
};

struct remote remote_open(pid_t pid);

// Gives how many bytes from the start could be read.
size_t remote_read(const struct remote *remote, uint64_t address, void *bytes, size_t size);
// 0 if it cannot be read.
uint64_t remote_word(const struct remote *remote, uint64_t address);
bool remote_is_readable(const struct remote *remote, uint64_t address);
bool remote_is_environment(const struct remote *remote, uint64_t address);
// Whether two addresses are in one program or library.
bool remote_share_mapping(const struct remote *remote, uint64_t a, uint64_t b);
// Also where the process itself may not write.
bool remote_write(const struct remote *remote, uint64_t address, const void *bytes, size_t size);
// The length of a string, if a terminator can be read within `most` bytes; else SIZE_MAX.
size_t remote_string_length(const struct remote *remote, uint64_t address, size_t most);

struct remote_file {
    bool is_open, is_for_writing;
    uint64_t inode;
    struct buffer contents; // From where the process would read next. Only a regular file has any.
};

// These fill in a zeroed file, whose contents must be freed.
void remote_path(const struct remote *remote, const char *path, struct remote_file *file);
// `unread` is how many bytes the test has read from it, and not yet used.
void remote_descriptor(const struct remote *remote, int fd, off_t unread, struct remote_file *file);
void remote_stream(const struct remote *remote, uint64_t address, struct remote_file *file);

#endif
