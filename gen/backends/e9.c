// Coverage from copies of the libraries that e9patch has rewritten. `trace` has those, and a copy
// of the harness whose run path leads to them.
#include "base/file.h"
#include "gen/backends/tracing.h"
#include "gen/path.h"
#include "protocol/tracer.h"

#include <string.h>

static const char *obstacle(const struct backend_choice *choice)
{
    if (choice->recipe->target || strcmp(choice->processor, "x86_64") != 0)
        return "e9patch works only for x86-64, on x86-64";
    if (choice->has_archive || !choice->has_code)
        return "e9patch rewrites only shared libraries";
    return process_find(&choice->recipe->arena, "e9tool") ? NULL
                                                          : "e9patch's e9tool is not on PATH";
}

static bool rewrite(const struct link_job *job, size_t index, const char *output,
                    struct error *error)
{
    struct arena *arena = job->arena;
    const char *library = job->libraries->items[index].binary.path;
    const char *probes = file_join(job->arena, job->runtime, "e9-probes");
    struct command command = {0};
    WORDS_ADD(arena, &command.argv, "e9tool", "--shared", "-o", output, "-M", "BB.entry", "-P",
              arena_format(arena, "probe_block((static)addr,%zu)@\"%s\"", index, probes),
              path_real(arena, library));
    return tracing_run(job, &command,
                       arena_format(arena, "e9tool cannot rewrite %s; use --backend qemu", library),
                       error);
}

static bool set_up(const struct link_job *job, struct error *error)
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
        done = library->is_tested ? rewrite(job, i, path, error)
                                  : file_link(library->binary.path, path, error);
    }
    return done;
}

const struct backend backend_e9 = {
    .name = "e9",
    .obstacle = obstacle,
    .why_possible = "e9tool is on PATH",
    .is_traced = true,
    .runtime = "harness-traced.o",
    .set_up = set_up,
    .marker = TRACER_HARNESS,
};
