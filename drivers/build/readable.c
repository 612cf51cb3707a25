// A project is the least folder that holds both a test and a header or library from outside the
// test's own folder. A folder that is not the project's alone, such as the user's home, is never
// one.
#include "drivers/build/readable.h"

#include "base/file.h"
#include "gen/path.h"
#include "protocol/allowed.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_shared(struct arena *arena, const char *folder)
{
    struct stat status;
    const char *home = getenv("HOME");
    return !folder[1] || stat(folder, &status) != 0 || status.st_mode & S_ISVTX ||
           (home && path_is_in(folder, path_real(arena, home)));
}

static void add(struct arena *arena, struct words *folders, const char *folder)
{
    if (!is_shared(arena, folder))
        words_add_once(arena, folders, folder);
}

// The nearest folder above the test's own that has another part.
static void add_project(struct arena *arena, struct words *folders, const char *own,
                        const struct words *parts)
{
    for (const char *folder = own; folder[1];) {
        folder = path_folder(arena, folder);
        for (size_t i = 0; i < parts->count; i++) {
            if (path_is_in(folder, parts->items[i]) && !path_is_in(own, parts->items[i])) {
                add(arena, folders, folder);
                return;
            }
        }
    }
}

static void add_files(struct arena *arena, struct words *paths, const struct words *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (*names->items[i] == '/')
            words_add(arena, paths, path_real(arena, names->items[i]));
}

bool readable_write(const struct suite *suite, const struct request *request,
                    const struct words *builds, const char *folder, struct error *error)
{
    struct arena arena = {0};
    struct words parts = {0}, folders = {0};
    // A build folder may well lie beside the project, so a library says less than a header does.
    add_files(&arena, &parts, request->headers.count ? &request->headers : &request->libraries);
    for (size_t i = 0; i < suite->source_count; i++) {
        if (!*suite->sources[i]->framework)
            continue;
        const char *own = path_folder(&arena, path_real(&arena, suite->sources[i]->path));
        add(&arena, &folders, own);
        add_project(&arena, &folders, own, &parts);
    }
    for (size_t i = 0; i < builds->count; i++)
        add(&arena, &folders, path_real(&arena, builds->items[i]));
    for (size_t i = 0; i < suite->driver_count; i++)
        if (*suite->drivers[i].driver.home)
            add(&arena, &folders, path_real(&arena, suite->drivers[i].driver.home + 1));
    const char *links = file_join(&arena, folder, ALLOWED_PROJECT);
    bool written = file_make_folder(links, error);
    file_empty_folder(links);
    for (size_t i = 0; written && i < folders.count; i++)
        written = file_link(folders.items[i], arena_format(&arena, "%s/%zu", links, i), error);
    arena_free(&arena);
    return written;
}
