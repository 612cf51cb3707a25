// Builds a campaign of programs from headers and libraries.
#include "base/warning.h"
#include "campaign/build/build.h"
#include "campaign/build/self_test.h"
#include "campaign/build/stage.h"
#include "campaign/fuzz/recover.h"
#include "campaign/kind.h"
#include "gen/backends/backend.h"
#include "gen/harness/generate.h"
#include "gen/request.h"
#include "prog/refine/seeds.h"
#include "protocol/compare_sites.h"
#include "protocol/tracer.h"

#include <string.h>

enum {
    SKIPPED_SHOWN = 5,
};

static const char user_rules[] = "// Your own rules for this library, one to a line.\n"
                                 "// callfuzz never changes this file.\n";

bool build_is_requested(const struct request *request)
{
    return request->headers.count || request->libraries.count || request->packages.count ||
           request->only.count || request->skip.count || request->flags.count || request->backend ||
           request->compiler || request->init;
}

static bool write_if_absent(struct stage *stage, const char *name, const char *text,
                            struct error *error)
{
    const char *path = file_join(&stage->arena, stage->dir, name);
    return file_exists(path) || file_write(path, text, strlen(text), error);
}

static void report_private(FILE *out, const struct api *api)
{
    static const char *const reasons[PRIVACIES] = {
        [PRIVACY_DOCUMENTED] = "documented as internal",
        [PRIVACY_UNDERSCORE] = "named with a leading underscore",
        [PRIVACY_IMPLEMENTATION] = "only in the header's implementation part",
        [PRIVACY_NAMESPACE] = "in a scope that is named as private",
    };
    uint32_t counts[PRIVACIES] = {0};
    const char *examples[PRIVACIES] = {0};
    for (uint32_t i = api->function_count; i-- > 0;) {
        counts[api->functions[i]->privacy]++;
        examples[api->functions[i]->privacy] = api->functions[i]->name;
    }
    uint32_t count = api->function_count - counts[PRIVACY_NONE];
    if (count)
        fprintf(out, "Of those to call, %u %s private, and fuzzed only if --only or a rule asks:\n",
                count, count == 1 ? "is" : "are");
    for (enum privacy privacy = PRIVACY_DOCUMENTED; privacy < PRIVACIES; privacy++)
        if (counts[privacy])
            fprintf(out, "  %u %s, such as %s\n", counts[privacy], reasons[privacy],
                    examples[privacy]);
}

static void report(FILE *out, const char *dir, const struct recipe *recipe,
                   const struct model *model)
{
    const struct api *api = model->api;
    for (size_t i = 0; i < model->warnings.count; i++)
        warning_print("%s", model->warnings.items[i]);
    uint32_t count = api_count_true_functions(api), macros = api->function_count - count;
    for (uint32_t i = 0; i < api->function_count; i++)
        macros -=
            api->functions[i]->macro == MACRO_FIELD || function_is_implicit(api->functions[i]);
    fprintf(out, "Built %s: %u function%s", dir, count, plural(count));
    if (macros)
        fprintf(out, " and %u macro%s", macros, plural(macros));
    fprintf(out, " to call, %u skipped.\n", api->skipped_count);
    for (uint32_t i = 0; i < api->skipped_count && i < SKIPPED_SHOWN; i++)
        fprintf(out, "  %s: %s\n", api->skipped[i].function, api->skipped[i].reason);
    if (api->skipped_count > SKIPPED_SHOWN)
        fprintf(out, "  and %u more, which api.json lists\n", api->skipped_count - SKIPPED_SHOWN);
    report_private(out, api);
    fprintf(out, "The back end is %s, as %s.\n", recipe->backend, recipe->why_backend);
}

// A tracer can fail in ways that linking does not show.
static bool test_tracer(struct stage *stage, struct recipe *recipe, struct api *api,
                        struct error *error)
{
    struct file_list seeds = {0};
    if (!seeds_write(api, stage->folder, error))
        return false;
    file_list(file_join(&stage->arena, stage->folder, "seeds"), &stage->arena, &seeds);
    const char *harness = file_join(&stage->arena, stage->folder, "harness");
    recipe->has_backend_failed =
        !self_test_tracer(harness, &seeds, error) || !self_test_coverage(harness, &seeds, error);
    return !recipe->has_backend_failed ||
           error_set(error, "the back end %s fails its self-test: %s", recipe->backend,
                     error->text);
}

// Unless the user has named a back end, the next is tried when one fails.
static bool generate(struct stage *stage, const struct request *request, const char *runtime,
                     struct recipe *recipe, struct model *model, struct error *error)
{
    for (struct words failures = {0};;) {
        *recipe =
            (struct recipe){.request = *request, .dir = stage->dir, .failed_backends = failures};
        if (generate_campaign(recipe, runtime, stage->folder, model, error) &&
            (!recipe_is_traced(recipe) || test_tracer(stage, recipe, model->api, error)))
            return true;
        if (!recipe->has_backend_failed || backend_is_asked(recipe))
            return false;
        WORDS_ADD(&stage->arena, &failures, recipe->backend,
                  arena_format(&stage->arena, "%s", error->text));
        model_free(model);
        *model = (struct model){0};
        recipe_free(recipe);
        file_empty_folder(stage->folder);
    }
}

static bool install(struct stage *stage, struct error *error)
{
    return recover_keep_api(stage->dir, file_join(&stage->arena, stage->folder, "api.json"),
                            error) &&
           stage_install(stage, "gen lib " TRACER_FOLDER " " TRACER_LAUNCHER,
                         "api.json api.dict mutator.so " COMPARE_SITES_FILE " harness", error);
}

static bool build(const char *dir, const struct request *request, FILE *out, struct error *error)
{
    struct recipe recipe = {0};
    struct model model = {0};
    struct stage stage;
    bool built = stage_open(&stage, dir, error);
    const char *runtime = built ? campaign_find_runtime(&stage.arena, error) : NULL;
    // Seeds follow the folder's rules. They come first, so that a bad rule changes nothing.
    built = runtime && generate(&stage, request, runtime, &recipe, &model, error) &&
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

bool build_programs(const char *dir, const struct request *request, FILE *out, struct error *error)
{
    if (!campaign_kind_of(dir)->has_api)
        return error_set(error, "%s holds drivers; give -o another folder", dir);
    struct arena arena = {0};
    struct request absolute = *request;
    request_make_absolute(&arena, &absolute);
    bool built = build(dir, &absolute, out, error);
    arena_free(&arena);
    return built;
}

bool build_programs_again(const char *dir, const struct recipe *last, struct error *error)
{
    return build(dir, &last->request, stderr, error);
}

bool build_foresee(const struct request *request, struct feedback *feedback, struct error *error)
{
    struct recipe recipe = {.request = *request};
    request_make_absolute(&recipe.arena, &recipe.request);
    bool found = generate_choose_backend(&recipe, error);
    *feedback = (struct feedback){.backend = recipe.backend};
    recipe_free(&recipe);
    return found;
}
