#include "gen/lib_links.h"

#include "base/file.h"
#include "gen/path.h"
#include "protocol/tracer.h"

#include <limits.h>
#include <unistd.h>

// NULL unless it is a link with an absolute path.
static const char *target_of(struct arena *arena, const char *link)
{
    char target[PATH_MAX];
    ssize_t length = readlink(link, target, sizeof target);
    return length > 0 && *target == '/' ? arena_format(arena, "%.*s", (int)length, target) : NULL;
}

bool lib_links_make_twins(const char *folder, const char *dir, struct error *error)
{
    struct arena arena = {0};
    struct file_list links = {0};
    file_list(arena_format(&arena, "%s/lib", folder), &arena, &links);
    const char *twins = arena_format(&arena, "%s/lib/beside", folder);
    bool done = file_make_folder(twins, error);
    file_empty_folder(twins);
    for (size_t i = 0; done && i < links.count; i++) {
        const char *target = target_of(&arena, links.paths[i]);
        const char *way = target ? path_relative(&arena, dir, target) : NULL;
        done = !way || file_link(arena_format(&arena, "../../%s", way),
                                 file_join(&arena, twins, file_name(links.paths[i])), error);
    }
    arena_free(&arena);
    return done;
}

bool lib_links_follow(const char *dir, const struct move *move, struct error *error)
{
    struct arena arena = {0};
    struct file_list links = {0};
    file_list(arena_format(&arena, "%s/lib", dir), &arena, &links);
    file_list(arena_format(&arena, "%s/" TRACER_FOLDER "/lib", dir), &arena, &links);
    bool done = true;
    for (size_t i = 0; done && i < links.count; i++) {
        const char *target = target_of(&arena, links.paths[i]);
        done = !target || file_link(move_word(&arena, move, target), links.paths[i], error);
    }
    arena_free(&arena);
    return done && lib_links_make_twins(dir, dir, error);
}
