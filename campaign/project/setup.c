#include "campaign/project/setup.h"

#include "base/warning.h"
#include "campaign/build/build.h"
#include "campaign/build/stage.h"
#include "campaign/disk.h"
#include "campaign/kind.h"
#include "campaign/lock.h"
#include "gen/path.h"
#include "gen/request.h"
#include "project/lists.h"
#include "project/make.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int held = -1; // The lock on `project/`. `fuzz` keeps it, as it changes between variants.

static bool lock(const char *dir, struct error *error)
{
    struct arena arena = {0};
    const char *folder = file_join(&arena, dir, PROJECT_FOLDER);
    bool locked = file_make_folder(folder, error) && lock_check_idle(dir, error) &&
                  ((held = file_lock(folder, false)) >= 0 ||
                   error_set(error, "%s is in use by another callfuzz; stop that one first", dir));
    arena_free(&arena);
    return locked;
}

static bool build(struct setup *setup, enum variant variant, struct error *error)
{
    struct project *project = &setup->project;
    struct request *request = &setup->requests[variant];
    *request = variant == VARIANT_SANITISED ? project->given : setup->requests[VARIANT_SANITISED];
    return setup->is_built[variant] = make_variant(project, variant, request, error);
}

static bool start(struct setup *setup, struct error *error)
{
    struct project *project = &setup->project;
    struct request *request = &setup->requests[VARIANT_SANITISED];
    // In a log, the two streams then keep their order.
    setlinebuf(stdout);
    if (!file_is_folder(project->arena, project->folder))
        return error_set(error, "the project %s is gone; give --project its new place",
                         project->folder);
    if (!process_find(project->arena, "afl-clang-fast"))
        return error_set(error, "afl-clang-fast is not on PATH; install AFL++ (on Debian: afl++)");
    project->runtime = campaign_find_runtime(project->arena, error);
    if (!project->runtime || !project_save(project, error) ||
        !tree_scan(project->arena, project->folder, &project->tree, error) ||
        !build(setup, VARIANT_SANITISED, error))
        return false;
    // All its code is then compiled into the harness.
    if (!request->libraries.count)
        words_add(project->arena, &request->flags, "-fsanitize=address");
    return project_save(project, error);
}

static bool check_places(struct project *project, const char *dir, const char *folder,
                         struct error *error)
{
    struct arena *arena = project->arena;
    if (!file_is_folder(arena, folder))
        return error_set(error,
                         "there is no folder %s; give --project the top folder of the "
                         "library's source",
                         folder);
    if (!campaign_kind_of(dir)->has_api)
        return error_set(error, "%s holds drivers; give -o another folder", dir);
    if (!stage_claim(arena, dir, &project->dir, error))
        return false;
    project->folder = path_real(arena, folder);
    return strncmp(file_join(arena, project->folder, ""), file_join(arena, project->dir, ""),
                   strlen(project->dir) + 1) != 0 ||
           error_set(error, "the project lies in the campaign folder; give -o another one");
}

bool setup_begin(struct setup *setup, const char *dir, const char *folder,
                 const struct words *configure, const struct request *given, struct error *error)
{
    struct project *project = &setup->project, last = {.arena = project->arena};
    if (!check_places(project, dir, folder, error))
        return false;
    project->configure = *configure;
    project->given = *given;
    request_make_absolute(project->arena, &project->given);
    if (project_load(&last, dir, NULL) && lists_are_equal(&last.configure, configure)) {
        project->system = last.system;
        project->studied = last.studied;
    }
    // The file comes first, as it shows that the folder is a campaign's.
    return (project_is_of(dir) || project_save(project, error)) && lock_await(lock, dir, error) &&
           start(setup, error);
}

bool setup_resume(struct setup *setup, const char *dir, struct error *error)
{
    return project_load(&setup->project, dir, error) && lock_await(lock, dir, error) &&
           start(setup, error);
}

void setup_do_without(struct setup *setup, const char *loss, const struct error *why)
{
    setup->has_lacked_room |= disk_is_named_in(why) || disk_is_full(setup->project.dir);
    warning_print("%s%s", loss, why->text);
}

const struct request *setup_try(struct setup *setup, enum variant variant)
{
    struct error error;
    if (!setup->requests[VARIANT_SANITISED].libraries.count)
        return NULL;
    if (!setup->is_built[variant] && !setup->has_failed[variant] &&
        !build(setup, variant, &error)) {
        setup->has_failed[variant] = true;
        setup_do_without(setup,
                         arena_format(setup->project.arena, "going on without the build %s, as ",
                                      step_purpose(variant)),
                         &error);
    }
    return setup->is_built[variant] ? &setup->requests[variant] : NULL;
}

bool setup_refresh(const char *dir, struct error *error)
{
    struct arena arena = {0};
    struct setup setup = {.project.arena = &arena};
    bool done = file_make_folder(file_join(&arena, dir, PROJECT_FOLDER), error);
    if (done && lock(dir, NULL)) {
        done = project_load(&setup.project, dir, error) && start(&setup, error) &&
               build_if_stale(dir, &setup.requests[VARIANT_SANITISED], error);
        close(held);
    } else if (done) {
        done = build_refresh(dir, error);
    }
    arena_free(&arena);
    return done;
}
