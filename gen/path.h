// Taking paths apart, and making them independent of the working directory.
#ifndef GEN_PATH_H
#define GEN_PATH_H

#include "base/memory.h"

#include <stdbool.h>

// Its folder is resolved, but its last part may still be a link: `libfoo.so` stays that.
const char *path_absolute(struct arena *arena, const char *path);
// With every link resolved, or merely absolute if there is no such file.
const char *path_real(struct arena *arena, const char *path);
const char *path_folder(struct arena *arena, const char *path);
// Whether a path is a folder, or is below it. Both are absolute.
bool path_is_in(const char *folder, const char *path);
// The way from a folder to a path, both absolute. NULL if they share only the root.
const char *path_relative(struct arena *arena, const char *folder, const char *path);
// Whether it leads to a regular file.
bool path_is_file(const char *path);

#endif
