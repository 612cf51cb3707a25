// The `build` verb.
#include "cli/build.h"

#include "base/file.h"
#include "cli/campaign.h"
#include "cli/colour.h"
#include "cli/drivers.h"
#include "cli/stage.h"
#include "cli/survey.h"
#include "cli/upkeep.h"
#include "gen/generate.h"
#include "gen/request.h"
#include "prog/seeds.h"
#include "prog/tracer.h"

#include <stdio.h>
#include <string.h>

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
    const char *path = arena_format(&stage->arena, "%s/%s", stage->dir, name);
    return file_exists(path) || file_write(path, text, strlen(text), error);
}

static void report(FILE *out, const char *dir, const struct recipe *recipe,
                   const struct model *model)
{
    const struct api *api = model->api;
    for (size_t i = 0; i < model->warnings.count; i++)
        colour_print_warning("%s", model->warnings.items[i]);
    uint32_t count = api_count_true_functions(api), macros = api->function_count - count;
    fprintf(out, "Built %s: %u function%s", dir, count, count == 1 ? "" : "s");
    if (macros)
        fprintf(out, " and %u macro%s", macros, macros == 1 ? "" : "s");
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
    file_list(arena_format(&stage->arena, "%s/seeds", stage->folder), &stage->arena, &seeds);
    const char *harness = arena_format(&stage->arena, "%s/harness", stage->folder);
    return (survey_check_tracer(harness, &seeds, error) &&
            survey_check_coverage(harness, &seeds, error)) ||
           error_set(error, "the back end fails its self-test: %s", error->text);
}

static bool install(struct stage *stage, struct error *error)
{
    return upkeep_keep_api(stage->dir, arena_format(&stage->arena, "%s/api.json", stage->folder),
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

static bool is_current(struct options *options, const struct recipe *recipe)
{
    static const char *const parts[] = {"api.json", "harness", "mutator.so", "seeds"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!file_exists(arena_format(&options->arena, "%s/%s", options->dir, parts[i])))
            return false;
    const char *changed = recipe_changed_input(recipe);
    if (changed)
        fprintf(stderr, "Building again, as %s has changed.\n",
                strcmp(changed, RECIPE_SELF) == 0 ? "callfuzz" : changed);
    return !changed;
}

// A campaign whose headers are gone cannot be built again, but still works as it is.
static bool has_headers(const struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->headers.count; i++)
        if (!file_exists(recipe->headers.items[i]))
            return false;
    return true;
}

bool build_if_stale(struct options *options, struct error *error)
{
    if (options->dir && campaign_has_drivers(options->dir) && !build_is_requested(options))
        return drivers_refresh(options->dir, error);
    if (!check_dir(options, error))
        return false;
    struct recipe last = {0};
    const char *path = arena_format(&options->arena, "%s/build.json", options->dir);
    bool known = recipe_load(&last, path, error) == RECIPE_LOADED;
    bool done = false;
    if (build_is_requested(options)) {
        struct request request = request_of(options);
        done = (known && recipe_answers(&last, &request) && is_current(options, &last)) ||
               build(options->dir, &request, stderr, error);
    } else if (known) {
        done = !has_headers(&last) || is_current(options, &last) ||
               build(options->dir, &last.request, stderr, error);
    } else if (!file_exists(path)) {
        error_format(error, "%s is not a campaign folder; give -H and -l to build one there",
                     options->dir);
    }
    recipe_free(&last);
    return done;
}

enum exit_status verb_build(struct options *options, struct error *error)
{
    struct request request = request_of(options);
    return check_dir(options, error) && build(options->dir, &request, stdout, error) ? EXIT_DONE
                                                                                     : EXIT_FAILED;
}
