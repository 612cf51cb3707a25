#include "gen/harness/generate.h"

#include "base/file.h"
#include "dict/dictionary.h"
#include "gen/backends/backend.h"
#include "gen/backends/tracing.h"
#include "gen/harness/compare_sites.h"
#include "gen/harness/retry.h"
#include "gen/request.h"

#include <string.h>

static bool copy_from_runtime(const struct link_job *job, struct recipe *recipe, const char *name,
                              const char *folder, struct error *error)
{
    const char *from = file_join(job->arena, job->runtime, name);
    recipe_add_inputs(recipe, &(struct words){&from, 1});
    return file_copy(from, file_join(job->arena, folder, name), error) ||
           (!file_exists(from) &&
            error_set(error, "%s is missing; build or install callfuzz again", from));
}

static bool write_includes(const struct link_job *job, struct error *error)
{
    const char *text = arena_format(job->arena, "#include %s\n",
                                    words_join(job->arena, &job->recipe->includes, "\n#include "));
    return file_write(arena_format(job->arena, "%s/headers.h", job->sources), text, strlen(text),
                      error);
}

static void note_inputs(const struct link_job *job, struct recipe *recipe)
{
    struct arena *arena = &recipe->arena;
    recipe->compiler = job->compiler->path;
    recipe->libraries = libraries_tested(job->libraries, arena);
    struct words inputs = link_runtime_files(job, job->runtime);
    words_add_all(arena, &inputs, &job->libraries->files);
    words_add(arena, &inputs, RECIPE_SELF);
    if (recipe->request.init)
        words_add(arena, &inputs, recipe->request.init);
    recipe_add_inputs(recipe, &inputs);
}

static bool set_up_backend(const struct link_job *job, struct recipe *recipe, struct error *error)
{
    const struct backend *backend = backend_of_recipe(recipe);
    recipe->has_backend_failed = backend->set_up && !backend->set_up(job, error);
    return !recipe->has_backend_failed;
}

static bool read_as(const struct link_job *job, struct recipe *recipe, const char *cxx_standard,
                    struct model *model, struct error *error)
{
    model_free(model);
    recipe->cxx_standard = cxx_standard;
    struct words flags = link_compile_flags(job);
    if (recipe->target)
        words_add(job->arena, &flags, arena_format(job->arena, "--target=%s", recipe->target));
    return model_read(model, recipe, &flags, job->libraries, error);
}

// What serves as C is C. If no language serves, the complaint is that of the likeliest.
static bool read_headers(const struct link_job *job, struct recipe *recipe, struct model *model,
                         struct error *error)
{
    static const char *const standards[] = {"gnu++17", "gnu++20", "gnu++14"};
    if (read_as(job, recipe, NULL, model, error))
        return true;
    if (model->is_language_right)
        return false;
    // To C, each header of C++'s own library is missing.
    bool is_doubtful = !model->api && strstr(error->text, "file not found");
    bool is_parsed = false;
    for (size_t i = 0; !is_parsed && i < COUNT_OF(standards); i++) {
        struct error other = {0};
        if (read_as(job, recipe, standards[i], model, &other))
            return true;
        is_parsed = model->api;
        if ((is_parsed || i == 0) && (is_doubtful || model->is_language_right))
            *error = other;
    }
    return false;
}

static bool write_campaign(const struct link_job *job, struct recipe *recipe, struct model *model,
                           struct error *error)
{
    note_inputs(job, recipe);
    return tracing_prepare(job, error) && read_headers(job, recipe, model, error) &&
           link_prepare(job, error) && file_make_folder(job->sources, error) &&
           write_includes(job, error) &&
           copy_from_runtime(job, recipe, "thunk.h", job->sources, error) &&
           copy_from_runtime(job, recipe, "mutator.so", job->folder, error) &&
           retry_make_harness(job, model, error) && set_up_backend(job, recipe, error) &&
           compare_sites_write(job, error) &&
           dictionary_write(model->api, &recipe->libraries,
                            arena_format(job->arena, "%s/" DICTIONARY_OWN, job->folder), error) &&
           api_save(model->api, arena_format(job->arena, "%s/api.json", job->folder), error) &&
           recipe_save(recipe, arena_format(job->arena, "%s/build.json", job->folder), error);
}

static bool find_parts(struct recipe *recipe, struct compiler *compiler,
                       struct libraries *libraries, struct error *error)
{
    struct words names = {0};
    libraries->moves = recipe->request.moves;
    return request_resolve(recipe, &names, error) &&
           compiler_open(&recipe->arena, recipe->request.compiler, compiler, error) &&
           libraries_load(libraries, compiler, &names, &recipe->link_flags, error) &&
           backend_choose(recipe, libraries, compiler, error);
}

bool generate_campaign(struct recipe *recipe, const char *runtime, const char *folder,
                       struct model *model, struct error *error)
{
    struct compiler compiler = {0};
    struct libraries libraries = {0};
    struct link_job job = {
        .arena = &recipe->arena,
        .recipe = recipe,
        .compiler = &compiler,
        .libraries = &libraries,
        .runtime = runtime,
        .sources = arena_format(&recipe->arena, "%s/gen", folder),
        .folder = folder,
    };
    bool done = find_parts(recipe, &compiler, &libraries, error) &&
                write_campaign(&job, recipe, model, error);
    libraries_free(&libraries);
    return done;
}

bool generate_choose_backend(struct recipe *recipe, struct error *error)
{
    struct compiler compiler = {0};
    struct libraries libraries = {0};
    bool found = find_parts(recipe, &compiler, &libraries, error);
    libraries_free(&libraries);
    return found;
}
