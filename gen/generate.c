#include "gen/generate.h"

#include "base/file.h"
#include "dict/dictionary.h"
#include "gen/path.h"
#include "gen/request.h"
#include "gen/sift.h"

#include <string.h>

enum {
    LIMIT_RUNTIME_FILE_SIZE = 256 << 20,
};

static bool copy_from_runtime(const struct link_job *job, struct recipe *recipe, const char *name,
                              const char *folder, struct error *error)
{
    const char *from = arena_format(job->arena, "%s/%s", job->runtime, name);
    recipe_add_inputs(recipe, &(struct words){&from, 1});
    struct buffer contents = {0};
    bool copied = (file_read(from, LIMIT_RUNTIME_FILE_SIZE, &contents, error) ||
                   error_set(error, "%s; build or install callfuzz again", error->text)) &&
                  file_write(arena_format(job->arena, "%s/%s", folder, name), contents.data,
                             contents.size, error);
    buffer_free(&contents);
    return copied;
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
    for (size_t i = 0; i < job->libraries->count; i++) {
        const struct library *library = &job->libraries->items[i];
        if (library->is_tested)
            words_add(arena, &recipe->libraries, arena_format(arena, "%s", library->binary.path));
    }
    struct words inputs = link_runtime_files(job);
    words_add_all(arena, &inputs, &job->libraries->files);
    words_add(arena, &inputs, path_real(arena, "/proc/self/exe"));
    if (recipe->request.init)
        words_add(arena, &inputs, recipe->request.init);
    recipe_add_inputs(recipe, &inputs);
}

static bool write_campaign(const struct link_job *job, struct recipe *recipe, struct model *model,
                           struct error *error)
{
    note_inputs(job, recipe);
    struct words flags = link_compile_flags(job);
    return link_prepare(job, error) && model_read(model, recipe, &flags, job->libraries, error) &&
           file_make_folder(job->sources, error) && write_includes(job, error) &&
           copy_from_runtime(job, recipe, "thunk.h", job->sources, error) &&
           copy_from_runtime(job, recipe, "mutator.so", job->folder, error) &&
           sift_make_harness(job, model, error) &&
           dictionary_write(&recipe->libraries,
                            arena_format(job->arena, "%s/api.dict", job->folder), error) &&
           api_save(model->api, arena_format(job->arena, "%s/api.json", job->folder), error) &&
           recipe_save(recipe, arena_format(job->arena, "%s/build.json", job->folder), error);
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
    struct words names = {0};
    bool done = request_resolve(recipe, &names, error) &&
                compiler_open(job.arena, recipe->request.compiler, &compiler, error) &&
                libraries_load(&libraries, &compiler, &names, &recipe->link_flags, error) &&
                write_campaign(&job, recipe, model, error);
    libraries_free(&libraries);
    return done;
}
