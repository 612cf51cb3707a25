#include "project/installed.h"

#include "base/file.h"
#include "base/process.h"
#include "gen/binary.h"
#include "gen/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void walk(struct arena *arena, const char *folder, const char *globs, struct words *found)
{
    struct file_list entries = {0};
    file_list(folder, arena, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        struct stat status = {0};
        lstat(entries.paths[i], &status);
        if (S_ISDIR(status.st_mode))
            walk(arena, entries.paths[i], globs, found);
        else if (S_ISREG(status.st_mode) && words_match(file_name(entries.paths[i]), globs))
            words_add(arena, found, entries.paths[i]);
    }
}

struct words installed_files(struct arena *arena, const char *prefix, const char *globs)
{
    struct words found = {0};
    walk(arena, prefix, globs, &found);
    return found;
}

static size_t depth_of(const char *path)
{
    size_t depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

struct words installed_libraries(struct arena *arena, const char *prefix)
{
    struct words all = installed_files(arena, prefix, "*.so *.so.[0-9]* *.a");
    struct words shared = {0}, archives = {0};
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < all.count; i++)
        least = MIN_OF(least, depth_of(all.items[i]));
    for (size_t i = 0; i < all.count; i++)
        if (depth_of(all.items[i]) == least && binary_is_one(all.items[i]))
            words_add(arena, words_match(all.items[i], "*.a") ? &archives : &shared, all.items[i]);
    return shared.count ? shared : archives;
}

static struct words ask_pkg_config(struct arena *arena, const char *file, bool is_static)
{
    const char *others = getenv("PKG_CONFIG_PATH");
    struct command command = {0};
    struct process_result result = {0};
    struct words flags = {0};
    WORDS_ADD(arena, &command.argv, "pkg-config", "--cflags", file);
    if (is_static)
        WORDS_ADD(arena, &command.argv, "--static", "--libs");
    words_add(arena, &command.environment,
              arena_format(arena, "PKG_CONFIG_PATH=%s:%s", path_folder(arena, file),
                           others ? others : ""));
    if (process_run(&command, &result, NULL) && result.status == 0)
        words_split(arena, &flags, buffer_text(&result.output));
    process_result_free(&result);
    return flags;
}

struct words installed_flags(struct arena *arena, const char *prefix, const struct words *libraries)
{
    struct words flags = {0}, own = {0}, files = installed_files(arena, prefix, "*.pc");
    struct words headers = installed_files(arena, prefix, "*.h");
    for (size_t i = 0; i < headers.count; i++) {
        const char *path = headers.items[i], *root = strstr(path + strlen(prefix), "/include/");
        if (root)
            words_add_once(arena, &flags,
                           arena_format(arena, "-I%.*s/include", (int)(root - path), path));
    }
    for (size_t i = 0; i < libraries->count; i++) {
        const char *name = file_name(libraries->items[i]);
        if (words_match(name, "lib*.a"))
            words_add(arena, &own, arena_format(arena, "-l%.*s", (int)strlen(name) - 5, name + 3));
    }
    for (size_t i = 0; i < files.count; i++) {
        struct words more = ask_pkg_config(arena, files.items[i], own.count > 0);
        for (size_t j = 0; j < more.count; j++)
            if (words_match(more.items[j], "-[IDLl]?* -pthread") &&
                !words_contain(&own, more.items[j]))
                words_add_once(arena, &flags, more.items[j]);
    }
    return flags;
}
