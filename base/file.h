// Whole files and folders.
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

bool file_exists(const char *path);
bool file_is_folder(struct arena *arena, const char *path);
// Replaces the contents of `out`. A file of more than `limit` bytes is an error.
bool file_read(const char *path, size_t limit, struct buffer *out, struct error *error);
// Whether a file can be read, and has exactly these bytes.
bool file_holds(const char *path, const struct buffer *bytes);
// Writes under a hidden name and renames, so a reader sees the old file or the new, never a part.
// A path that names a device or a pipe is written in place.
bool file_write(const char *path, const void *data, size_t size, struct error *error);
// Copies a file with its permissions, likewise.
bool file_copy(const char *from, const char *to, struct error *error);
// Copies what file_list gives, at any depth.
bool file_copy_folder(struct arena *arena, const char *from, const char *to, struct error *error);
// Renames a file or a folder, in place of any file that is there.
bool file_move(const char *from, const char *to, struct error *error);
// Makes `path` a symbolic link, in place of any file that is there.
bool file_link(const char *target, const char *path, struct error *error);
// Gives a file a second name, by a hard link where the file system has them and else by a copy.
bool file_share(const char *from, const char *to, struct error *error);
// Makes a folder and any missing parents.
bool file_make_folder(const char *path, struct error *error);
// Removes all that it can from a folder, following no link.
void file_empty_folder(const char *path);
// Removes, at any depth, what file_write left when its process was killed.
void file_sweep(const char *folder);

// Locks a file or folder until the descriptor that it gives is closed. -1 when it cannot be opened,
// or when another has the lock and `waits` is false.
int file_lock(const char *path, bool waits);

struct file_list {
    const char **paths;
    size_t count;
};

// Appends the entries of a folder, sorted, as `folder/name`. Hidden ones are left out, and a
// missing folder has none.
void file_list(const char *folder, struct arena *arena, struct file_list *list);
// `folder/name`.
const char *file_join(struct arena *arena, const char *folder, const char *name);
// The part of a path after its last slash.
const char *file_name(const char *path);

#endif
