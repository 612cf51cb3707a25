#include "project/project.h"

#include "base/file.h"
#include "base/json_file.h"
#include "base/record.h"
#include "base/version.h"
#include "gen/path.h"

#include <stdlib.h>
#include <unistd.h>

static const struct member keys[] = {
    {"folder", offsetof(struct project, folder), MEMBER_TEXT},
    {"dir", offsetof(struct project, dir), MEMBER_TEXT},
    {"configure", offsetof(struct project, configure), MEMBER_WORDS},
    {"headers", offsetof(struct project, given.headers), MEMBER_WORDS},
    {"only", offsetof(struct project, given.only), MEMBER_WORDS},
    {"skip", offsetof(struct project, given.skip), MEMBER_WORDS},
    {"flags", offsetof(struct project, given.flags), MEMBER_WORDS},
    {"init", offsetof(struct project, given.init), MEMBER_TEXT},
    {"system", offsetof(struct project, system), MEMBER_TEXT},
    {"studied", offsetof(struct project, studied), MEMBER_TEXT},
    {0},
};

bool project_is_of(const char *dir)
{
    char *path = memory_format("%s/" PROJECT_FILE, dir);
    bool exists = file_exists(path);
    free(path);
    return exists;
}

void project_forget(const char *dir)
{
    char *path = memory_format("%s/" PROJECT_FILE, dir);
    unlink(path);
    free(path);
}

const char *project_path(const struct project *project, const char *name)
{
    return arena_format(project->arena, "%s/" PROJECT_FOLDER "/%s", project->dir, name);
}

// A campaign that has moved goes with the project that lies where its own did, if one does.
static void follow_move(struct project *project, const char *dir)
{
    struct arena *arena = project->arena;
    const char *way = path_relative(arena, project->dir, file_join(arena, project->folder, "-"));
    project->dir = path_real(arena, dir);
    const char *beside = way ? path_folder(arena, file_join(arena, project->dir, way)) : NULL;
    if (beside && file_exists(beside))
        project->folder = path_real(arena, beside);
}

bool project_load(struct project *project, const char *dir, struct error *error)
{
    const char *path = file_join(project->arena, dir, PROJECT_FILE);
    json_t *root = json_file_load(path, NULL);
    bool loaded =
        version_check(path, json_integer_value(json_object_get(root, "version")), PROJECT_VERSION,
                      error) &&
        ((record_read(project->arena, root, keys, project) && project->folder &&
          *project->folder == '/' && project->dir && *project->dir == '/') ||
         error_set(error, "%s is damaged; run `callfuzz fuzz` with --project again", path));
    json_decref(root);
    if (loaded)
        follow_move(project, dir);
    return loaded;
}

bool project_save(const struct project *project, struct error *error)
{
    json_t *root = record_write(json_pack("{si}", "version", PROJECT_VERSION), keys, project);
    return json_file_save(file_join(project->arena, project->dir, PROJECT_FILE), root,
                          JSON_INDENT(1), error);
}
