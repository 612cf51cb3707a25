// Tells whether a campaign is stale, and builds it again if it can.
#include "base/clock.h"
#include "campaign/build/build.h"
#include "campaign/kind.h"
#include "campaign/lock.h"
#include "gen/lib_links.h"
#include "gen/request.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A linker writes the table of sections last, so a file that was cut short lacks it.
static bool is_damaged(const char *binary)
{
    int fd = open(binary, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    Elf64_Ehdr header;
    bool is_whole =
        read(fd, &header, sizeof header) == sizeof header &&
        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
        header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) <= (uint64_t)lseek(fd, 0, SEEK_END);
    close(fd);
    return !is_whole;
}

// A clause, or NULL if the campaign is up to date.
static const char *find_staleness(struct recipe *last)
{
    const char *parts[] = {"harness", "mutator.so", "seeds", campaign_kind_of(last->dir)->file};
    struct arena *arena = &last->arena;
    if (last->move.has_project)
        return "the campaign has moved with its project";
    if (recipe_has_changed(last, RECIPE_SELF))
        return "callfuzz has changed";
    const char *changed = recipe_changed_input(last);
    if (changed)
        return arena_format(arena, "%s has changed", changed);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *path = file_join(arena, last->dir, parts[i]);
        if (!file_exists(path))
            return arena_format(arena, "its %s is missing", parts[i]);
        if (words_match(parts[i], "harness *.so") && is_damaged(path))
            return arena_format(arena, "its %s is damaged", parts[i]);
    }
    return NULL;
}

// Why it cannot be built again, or NULL.
static const char *find_hindrance(struct recipe *last)
{
    for (size_t i = 0; i < last->headers.count && campaign_kind_of(last->dir)->needs_headers; i++)
        if (!file_exists(last->headers.items[i]))
            return arena_format(&last->arena,
                                "the header %s is gone; put it back, or run 'callfuzz build' on "
                                "this folder with the new paths",
                                last->headers.items[i]);
    return access(last->dir, W_OK) == 0 ? NULL : "it is not writable; work on a copy";
}

// Follows a move without a build.
static bool settle(struct recipe *last, struct error *error)
{
    return lock_alone(last->dir, error) && lib_links_follow(last->dir, &last->move, error) &&
           recipe_save(last, file_join(&last->arena, last->dir, "build.json"), error);
}

// Whether the harness will do as it is. `error` has the reason why it cannot be built again.
static bool keep_harness(struct recipe *last, struct error *error)
{
    const char *changed = recipe_changed_library(last);
    if (changed)
        return error_set(error, "%s %s, and the campaign cannot be built again, as %s", changed,
                         file_exists(changed) ? "has changed" : "is gone", error->text);
    if (last->move.has_project)
        return settle(last, error) ||
               error_set(error, "the campaign cannot follow its project's move: %s", error->text);
    if (last->move.old.count)
        settle(last, NULL); // Its links are right as they are.
    return true;
}

// Sets `is_busy` when it is worth another try.
static bool refresh_from(const char *dir, struct recipe *last, bool *is_busy, struct error *error)
{
    const char *staleness = find_staleness(last), *hindrance = find_hindrance(last);
    if (!staleness) {
        if (last->move.old.count)
            settle(last, NULL);
        return true;
    }
    if (hindrance) {
        error_format(error, "%s", hindrance);
        return keep_harness(last, error);
    }
    *is_busy = !lock_alone(dir, error);
    if (*is_busy && (last->move.has_project || recipe_has_changed(last, RECIPE_SELF)))
        return error_set(error, "%s, and the campaign cannot be built again, as %s", staleness,
                         error->text);
    if (*is_busy)
        return keep_harness(last, error);
    fprintf(stderr, "Building again, as %s.\n", staleness);
    return campaign_kind_of(dir)->build_again(dir, last, error);
}

bool build_refresh(const char *dir, struct error *error)
{
    char *path = memory_format("%s/build.json", dir);
    bool done = true, is_busy = false;
    double start = clock_now();
    do {
        struct recipe last = {0};
        is_busy = false;
        lock_share(dir);
        done = !file_exists(path) || (recipe_load(&last, path, error) == RECIPE_LOADED &&
                                      refresh_from(dir, &last, &is_busy, error));
        recipe_free(&last);
    } while (!done && is_busy && lock_pause(start));
    lock_share(dir);
    free(path);
    return done;
}

bool build_if_stale(const char *dir, const struct request *request, struct error *error)
{
    struct recipe last = {0};
    const char *path = file_join(&last.arena, dir, "build.json");
    bool is_requested = build_is_requested(request), is_built = file_exists(path);
    bool has_api = campaign_kind_of(dir)->has_api, is_same = false;
    if (is_requested && has_api) {
        struct request absolute = *request;
        request_make_absolute(&last.arena, &absolute);
        is_same =
            recipe_load(&last, path, NULL) == RECIPE_LOADED && recipe_answers(&last, &absolute);
    }
    recipe_free(&last);
    if (is_requested && !is_same)
        return build_programs(dir, request, stderr, error);
    if (!is_built && has_api)
        return error_set(error, "%s is not a campaign folder; give -H and -l to build one there",
                         dir);
    return build_refresh(dir, error);
}
