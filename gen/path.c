#include "gen/path.h"

#include "base/file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_real(struct arena *arena, const char *path)
{
    char found[PATH_MAX];
    if (realpath(path, found))
        return arena_format(arena, "%s", found);
    if (*path != '/' && getcwd(found, sizeof found))
        return arena_format(arena, "%s/%s", found, path);
    return arena_format(arena, "%s", path);
}

const char *path_absolute(struct arena *arena, const char *path)
{
    const char *folder = path_real(arena, path_folder(arena, path));
    return arena_format(arena, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, file_name(path));
}

const char *path_folder(struct arena *arena, const char *path)
{
    int length = (int)(file_name(path) - path);
    return length ? arena_format(arena, "%.*s", MAX_OF(length - 1, 1), path) : ".";
}

bool path_is_in(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    return length == 1 ||
           (strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/'));
}

const char *path_relative(struct arena *arena, const char *folder, const char *path)
{
    const char *up = "";
    for (; folder[1]; folder = path_folder(arena, folder), up = arena_format(arena, "../%s", up))
        if (path_is_in(folder, path) && path[strlen(folder)])
            return arena_format(arena, "%s%s", up, path + strlen(folder) + 1);
    return NULL;
}

bool path_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}
