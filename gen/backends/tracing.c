// For another architecture, `trace` has a link to that one's C library, and the harness's objects
// as compiled for it.
#include "gen/backends/tracing.h"

#include "base/file.h"
#include "gen/path.h"
#include "protocol/tracer.h"

#include <string.h>

const char *tracing_path(const struct link_job *job, const char *name)
{
    return arena_format(job->arena, "%s/" TRACER_FOLDER "/%s", job->folder, name);
}

bool tracing_run(const struct link_job *job, const struct command *command, const char *task,
                 struct error *error)
{
    struct process_result result = {0};
    bool done = process_run(command, &result, error);
    if (done && result.status != 0) {
        const char *messages = buffer_text(&result.messages), *cause = strstr(messages, "error");
        done = error_set(error, "%s:\n%s", task,
                         compiler_excerpt(job->arena, cause ? cause : messages));
    }
    process_result_free(&result);
    return done;
}

// The runtime folder has the harness's sources, and a script that compiles them.
static bool cross_compile(const struct link_job *job, struct error *error)
{
    struct arena *arena = job->arena;
    struct command command = {0};
    WORDS_ADD(arena, &command.argv, file_join(job->arena, job->runtime, "cross.sh"),
              job->compiler->path, tracing_path(job, ""));
    return tracing_run(
        job, &command,
        arena_format(
            arena,
            "%s cannot compile the harness; install its C library (Debian: libc6-dev-arm64-cross)",
            job->compiler->path),
        error);
}

static bool link_root(const struct link_job *job, struct error *error)
{
    const char *libc = compiler_ask(job->arena, job->compiler, "-print-file-name=libc.so.6", error);
    if (!libc)
        return false;
    const char *folder = path_folder(job->arena, path_real(job->arena, libc));
    return file_link(path_folder(job->arena, folder),
                     file_join(job->arena, job->folder, TRACER_ROOT), error);
}

bool tracing_prepare(const struct link_job *job, struct error *error)
{
    if (!recipe_is_traced(job->recipe))
        return true;
    return file_make_folder(tracing_path(job, ""), error) &&
           (!job->recipe->target || (cross_compile(job, error) && link_root(job, error)));
}

const char *tracing_rewriting_obstacle(const struct backend_choice *choice)
{
    if (choice->recipe->target || strcmp(choice->processor, "x86_64") != 0)
        return "only x86-64 code can be rewritten, and only on x86-64";
    return choice->has_archive || !choice->has_code ? "only shared libraries can be rewritten"
                                                    : NULL;
}

bool tracing_copy_libraries(const struct link_job *job, library_rewriter *rewrite, void *state,
                            struct error *error)
{
    bool done = file_make_folder(tracing_path(job, "lib"), error) &&
                file_copy(file_join(job->arena, job->folder, "harness"),
                          file_join(job->arena, job->folder, TRACER_HARNESS), error);
    for (size_t i = 0; done && i < job->libraries->count; i++) {
        const struct library *library = &job->libraries->items[i];
        if (!library->load_name)
            continue;
        const char *path =
            file_join(job->arena, tracing_path(job, "lib"), file_name(library->load_name));
        done = library->is_tested ? rewrite(job, i, path, state, error)
                                  : file_link(library->binary.path, path, error);
    }
    return done;
}
