#include "campaign/build/stage.h"

#include "base/file.h"
#include "base/process.h"
#include "campaign/lock.h"
#include "gen/lib_links.h"
#include "gen/path.h"
#include "gen/recipe.h"
#include "project/project.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static const struct stage *open_stage;

static bool is_empty(const char *dir)
{
    DIR *folder = opendir(dir);
    bool empty = folder != NULL;
    for (const struct dirent *entry; empty && (entry = readdir(folder));)
        empty = words_match(entry->d_name, ". .. sandbox.allow");
    if (folder)
        closedir(folder);
    return empty;
}

// A stage left behind shows a build that was interrupted.
static bool check_ours(struct arena *arena, const char *dir, const char *name, struct error *error)
{
    struct recipe recipe = {0};
    enum recipe_status status = recipe_load(&recipe, file_join(arena, dir, "build.json"), error);
    recipe_free(&recipe);
    if (status != RECIPE_UNREADABLE)
        return status == RECIPE_LOADED;
    if (is_empty(dir) || file_exists(file_join(arena, dir, RECIPE_STAGE)) || project_is_of(dir) ||
        (file_exists(file_join(arena, dir, "api.json")) &&
         file_exists(file_join(arena, dir, "mutator.so"))))
        return true;
    return error_set(
        error, "%s is not empty, and is not a campaign folder; give -o a new or empty one", name);
}

bool stage_claim(struct arena *arena, const char *dir, const char **real, struct error *error)
{
    if (!file_make_folder(dir, error))
        return error_set(error, "%s; give -o another place", error->text);
    *real = path_real(arena, dir);
    // AFL++ splits a mutator's path at these. A campaign that moved here still serves other verbs.
    if (strpbrk(*real, ":;,") && !file_exists(file_join(arena, dir, "build.json")))
        return error_set(
            error, "AFL++ cannot load a mutator from %s; give -o a path with no ':', ';' or ','",
            *real);
    return check_ours(arena, *real, dir, error);
}

// A signal handler may not walk a folder, but it may start a program that does.
static void abandon(int stop)
{
    pid_t child = _Fork();
    if (child == 0) {
        execl("/bin/rm", "rm", "-rf", open_stage->folder, NULL);
        _exit(1);
    }
    waitpid(child, NULL, 0);
    if (open_stage->made_dir)
        rmdir(open_stage->dir);
    signal(stop, SIG_DFL);
    raise(stop);
}

// A signal that is ignored, or that the verb handles, stays so.
static void replace_handlers(sighandler_t old, sighandler_t new)
{
    struct sigaction action;
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        if (sigaction(stop_signals[i], NULL, &action) == 0 && action.sa_handler == old)
            signal(stop_signals[i], new);
}

bool stage_open(struct stage *stage, const char *dir, struct error *error)
{
    *stage = (struct stage){.lock = -1, .made_dir = !file_exists(dir)};
    if (!stage_claim(&stage->arena, dir, &stage->dir, error) || !lock_await(lock_alone, dir, error))
        return false;
    const char *folder = file_join(&stage->arena, stage->dir, RECIPE_STAGE);
    if (!file_make_folder(folder, error))
        return false;
    stage->lock = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (stage->lock < 0)
        return error_set(error, "cannot open %s: %s", folder, strerror(errno));
    if (flock(stage->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(error, "another build is at work in %s; wait for it to end", dir);
    stage->folder = folder;
    open_stage = stage;
    replace_handlers(SIG_DFL, abandon);
    file_empty_folder(stage->folder);
    return true;
}

// The old part goes into the stage, to be removed with it. Another back end may have no new one.
static bool install_part(struct stage *stage, const char *name, struct error *error)
{
    const char *source = file_join(&stage->arena, stage->folder, name),
               *target = file_join(&stage->arena, stage->dir, name);
    const char *old = arena_format(&stage->arena, "%s/old-%s", stage->folder, name);
    return (!file_exists(target) || file_move(target, old, error)) &&
           (!file_exists(source) || file_move(source, target, error));
}

bool stage_install(struct stage *stage, const char *folders, const char *files, struct error *error)
{
    struct words whole = {0}, single = {0};
    words_split(&stage->arena, &whole, folders);
    words_split(&stage->arena, &single, files);
    // It is last, so that a campaign which was only partly replaced counts as stale.
    words_add(&stage->arena, &single, "build.json");
    // A bare afl-fuzz may have started meanwhile.
    bool moved = lib_links_make_twins(stage->folder, stage->dir, error) &&
                 lock_check_idle(stage->dir, error);
    sigset_t signals = process_hold_stops();
    for (size_t i = 0; moved && i < whole.count; i++)
        moved = install_part(stage, whole.items[i], error);
    for (size_t i = 0; moved && i < single.count; i++)
        moved = file_move(file_join(&stage->arena, stage->folder, single.items[i]),
                          file_join(&stage->arena, stage->dir, single.items[i]), error);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    return moved;
}

void stage_close(struct stage *stage)
{
    if (stage->folder) {
        file_empty_folder(stage->folder);
        rmdir(stage->folder);
        replace_handlers(abandon, SIG_DFL);
        lock_share(stage->dir);
    }
    if (stage->made_dir && stage->dir)
        rmdir(stage->dir); // Which fails, as it should, once anything is in it.
    if (stage->lock >= 0)
        close(stage->lock);
    arena_free(&stage->arena);
}
