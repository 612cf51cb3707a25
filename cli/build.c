// The `build` verb.
#include "cli/build.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/warning.h"
#include "campaign/build/self_test.h"
#include "campaign/build/stage.h"
#include "campaign/campaign.h"
#include "campaign/fuzz/recover.h"
#include "campaign/lock.h"
#include "cli/drivers.h"
#include "gen/harness/generate.h"
#include "gen/pins.h"
#include "gen/request.h"
#include "prog/refine/seeds.h"
#include "protocol/tracer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SKIPPED_SHOWN = 5,
};

static const char user_rules[] = "// Your own rules for this library, one to a line.\n"
                                 "// callfuzz never changes this file.\n";

bool build_is_requested(const struct options *options)
{
    return options->headers.count || options->libraries.count || options->packages.count ||
           options->only.count || options->skip.count || options->rest.count || options->backend ||
           options->compiler || options->init;
}

static struct request request_of(struct options *options)
{
    struct request request = {
        .headers = options->headers,
        .libraries = options->libraries,
        .packages = options->packages,
        .only = options->only,
        .skip = options->skip,
        .flags = options->rest,
        .backend = options->backend,
        .compiler = options->compiler,
        .init = options->init,
    };
    request_make_absolute(&options->arena, &request);
    return request;
}

static bool write_if_absent(struct stage *stage, const char *name, const char *text,
                            struct error *error)
{
    const char *path = file_join(&stage->arena, stage->dir, name);
    return file_exists(path) || file_write(path, text, strlen(text), error);
}

static void report(FILE *out, const char *dir, const struct recipe *recipe,
                   const struct model *model)
{
    const struct api *api = model->api;
    for (size_t i = 0; i < model->warnings.count; i++)
        warning_print("%s", model->warnings.items[i]);
    uint32_t count = api_count_true_functions(api), macros = api->function_count - count;
    fprintf(out, "Built %s: %u function%s", dir, count, plural(count));
    if (macros)
        fprintf(out, " and %u macro%s", macros, plural(macros));
    fprintf(out, " to call, %u skipped.\n", api->skipped_count);
    for (uint32_t i = 0; i < api->skipped_count && i < SKIPPED_SHOWN; i++)
        fprintf(out, "  %s: %s\n", api->skipped[i].function, api->skipped[i].reason);
    if (api->skipped_count > SKIPPED_SHOWN)
        fprintf(out, "  and %u more, which api.json lists\n", api->skipped_count - SKIPPED_SHOWN);
    fprintf(out, "The back end is %s, as %s.\n", recipe->backend, recipe->why_backend);
}

// A tracer can fail in ways that linking does not show.
static bool test_tracer(struct stage *stage, struct api *api, struct error *error)
{
    struct file_list seeds = {0};
    if (!seeds_write(api, stage->folder, error))
        return false;
    file_list(file_join(&stage->arena, stage->folder, "seeds"), &stage->arena, &seeds);
    const char *harness = file_join(&stage->arena, stage->folder, "harness");
    return (self_test_tracer(harness, &seeds, error) &&
            self_test_coverage(harness, &seeds, error)) ||
           error_set(error, "the back end fails its self-test: %s", error->text);
}

static bool install(struct stage *stage, struct error *error)
{
    return recover_keep_api(stage->dir, file_join(&stage->arena, stage->folder, "api.json"),
                            error) &&
           stage_install(stage, "gen lib " TRACER_FOLDER " " TRACER_LAUNCHER,
                         "api.json api.dict mutator.so harness", error);
}

static bool build(const char *dir, const struct request *request, FILE *out, struct error *error)
{
    struct recipe recipe = {.request = *request};
    struct model model = {0};
    struct stage stage;
    bool built = stage_open(&stage, dir, error);
    const char *runtime = built ? campaign_find_runtime(&stage.arena, error) : NULL;
    recipe.dir = stage.dir;
    // Seeds follow the folder's rules. They come first, so that a bad rule changes nothing.
    built = runtime && generate_campaign(&recipe, runtime, stage.folder, &model, error) &&
            (!recipe_is_traced(&recipe) || test_tracer(&stage, model.api, error)) &&
            seeds_write(model.api, stage.dir, error) && install(&stage, error) &&
            write_if_absent(&stage, "user.rules", user_rules, error) &&
            write_if_absent(&stage, "learned.rules", "", error);
    if (built)
        report(out, dir, &recipe, &model);
    stage_close(&stage);
    model_free(&model);
    recipe_free(&recipe);
    return built;
}

bool build_foresee(struct options *options, struct feedback *feedback, struct error *error)
{
    struct recipe recipe = {.request = request_of(options)};
    bool found = generate_choose_backend(&recipe, error);
    *feedback = (struct feedback){.backend = recipe.backend, .has_cmplog = recipe.cmplog != NULL};
    recipe_free(&recipe);
    return found;
}

static bool check_dir(const struct options *options, struct error *error)
{
    if (!options->dir)
        return error_set(error, "no campaign folder is given; name one with -o");
    return !campaign_has_drivers(options->dir) ||
           error_set(error, "%s holds drivers; give -o another folder", options->dir);
}

// A clause, or NULL if the campaign is up to date.
static const char *find_staleness(struct recipe *last)
{
    static const char *const parts[] = {"harness", "mutator.so", "seeds", "api.json"};
    struct arena *arena = &last->arena;
    if (last->move.has_project)
        return "the campaign has moved with its project";
    if (recipe_has_changed(last, RECIPE_SELF))
        return "callfuzz has changed";
    const char *changed = recipe_changed_input(last);
    if (changed)
        return arena_format(arena, "%s has changed", changed);
    for (size_t i = 0; i < COUNT_OF(parts) - campaign_has_drivers(last->dir); i++)
        if (!file_exists(file_join(arena, last->dir, parts[i])))
            return arena_format(arena, "its %s is missing", parts[i]);
    return NULL;
}

// Why it cannot be built again, or NULL. Drivers can at least be linked without their headers.
static const char *find_hindrance(struct recipe *last)
{
    for (size_t i = 0; i < last->headers.count && !campaign_has_drivers(last->dir); i++)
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
    return lock_alone(last->dir, error) && pins_follow(last->dir, &last->move, error) &&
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
    return campaign_has_drivers(dir) ? drivers_renew(last, error)
                                     : build(dir, &last->request, stderr, error);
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

bool build_if_stale(struct options *options, struct error *error)
{
    if (options->dir && campaign_has_drivers(options->dir) && !build_is_requested(options))
        return build_refresh(options->dir, error);
    if (!check_dir(options, error))
        return false;
    const char *path = file_join(&options->arena, options->dir, "build.json");
    if (!build_is_requested(options))
        return file_exists(path)
                   ? build_refresh(options->dir, error)
                   : error_set(error,
                               "%s is not a campaign folder; give -H and -l to build one there",
                               options->dir);
    struct request request = request_of(options);
    struct recipe last = {0};
    bool is_same =
        recipe_load(&last, path, NULL) == RECIPE_LOADED && recipe_answers(&last, &request);
    recipe_free(&last);
    return is_same ? build_refresh(options->dir, error)
                   : build(options->dir, &request, stderr, error);
}

static enum exit_status verb_build(struct options *options, struct error *error)
{
    struct request request = request_of(options);
    return check_dir(options, error) && build(options->dir, &request, stdout, error) ? EXIT_DONE
                                                                                     : EXIT_FAILED;
}

const struct verb build_verb = {
    .name = "build",
    .summary = "make a harness from a library's headers and binary",
    .usage = "-o DIR (-H HEADER)... (-l LIBRARY)... [OPTION]... [-- COMPILER FLAGS]",
    .example = "-o work -H include/foo.h -l ./libfoo.so -- -Iinclude",
    .options = BUILD_OPTIONS " env allow-read",
    .takes_rest = true,
    .run = verb_build,
};
