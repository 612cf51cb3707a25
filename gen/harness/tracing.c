// For QEMU, `trace` has the plugin and a link to the emulator. For another architecture it also has
// a link to that one's C library, and the harness's objects as compiled for it. For e9patch it has
// a copy of the harness, whose run path leads to rewritten copies of the libraries.
#include "gen/harness/tracing.h"

#include "base/file.h"
#include "gen/harness/backend.h"
#include "gen/path.h"
#include "protocol/tracer.h"

#include <string.h>

static const char *in(const struct link_job *job, const char *folder, const char *name)
{
    return arena_format(job->arena, "%s/%s", folder, name);
}

static const char *in_trace(const struct link_job *job, const char *name)
{
    return arena_format(job->arena, "%s/" TRACER_FOLDER "/%s", job->folder, name);
}

// `task` says what failed, and the remedy.
static bool run(const struct link_job *job, const struct command *command, const char *task,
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
    WORDS_ADD(arena, &command.argv, in(job, job->runtime, "cross.sh"), job->compiler->path,
              in_trace(job, ""));
    return run(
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
    return file_link(path_folder(job->arena, folder), in(job, job->folder, TRACER_ROOT), error);
}

bool tracing_prepare(const struct link_job *job, struct error *error)
{
    if (!recipe_is_traced(job->recipe))
        return true;
    return file_make_folder(in_trace(job, ""), error) &&
           (!job->recipe->target || (cross_compile(job, error) && link_root(job, error)));
}

static bool set_up_qemu(const struct link_job *job, struct error *error)
{
    const char *qemu = path_absolute(job->arena, backend_find_qemu(job->arena, job->recipe));
    return file_link(qemu, in_trace(job, "qemu"), error) &&
           file_copy(in(job, job->runtime, "qemu-plugin.so"), in_trace(job, "plugin.so"), error) &&
           file_copy(in(job, job->runtime, TRACER_LAUNCHER), in(job, job->folder, TRACER_LAUNCHER),
                     error);
}

static bool rewrite(const struct link_job *job, size_t index, const char *output,
                    struct error *error)
{
    struct arena *arena = job->arena;
    const char *library = job->libraries->items[index].binary.path;
    const char *probes = in(job, job->runtime, "e9-probes");
    struct command command = {0};
    WORDS_ADD(
        arena, &command.argv, "e9tool", "--shared", "-o", output, "-M", "BB.entry", "-P",
        arena_format(arena, "probe_block((static)addr,%zu)@\"%s\"", index, probes), "-M",
        "mnemonic==\"cmp\"", "-P",
        arena_format(arena, "probe_compare((static)addr,op[0],op[1],op[0].size)@\"%s\"", probes),
        path_real(arena, library));
    return run(job, &command,
               arena_format(arena, "e9tool cannot rewrite %s; use --backend qemu", library), error);
}

static bool set_up_e9(const struct link_job *job, struct error *error)
{
    bool done =
        file_make_folder(in_trace(job, "lib"), error) &&
        file_copy(in(job, job->folder, "harness"), in(job, job->folder, TRACER_HARNESS), error);
    for (size_t i = 0; done && i < job->libraries->count; i++) {
        const struct library *library = &job->libraries->items[i];
        if (!library->load_name)
            continue;
        const char *path = in(job, in_trace(job, "lib"), file_name(library->load_name));
        done = library->is_tested ? rewrite(job, i, path, error)
                                  : file_link(library->binary.path, path, error);
    }
    return done;
}

bool tracing_finish(const struct link_job *job, struct error *error)
{
    if (!recipe_is_traced(job->recipe))
        return true;
    return (strcmp(job->recipe->backend, BACKEND_E9) == 0 ? set_up_e9 : set_up_qemu)(job, error);
}
