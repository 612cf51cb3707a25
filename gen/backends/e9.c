// Coverage from copies of the libraries that e9patch has rewritten.
#include "base/file.h"
#include "gen/backends/tracing.h"
#include "gen/path.h"
#include "protocol/tracer.h"

static const char *obstacle(const struct backend_choice *choice)
{
    if (tracing_rewriting_obstacle(choice))
        return tracing_rewriting_obstacle(choice);
    return process_find(&choice->recipe->arena, "e9tool") ? NULL
                                                          : "e9patch's e9tool is not on PATH";
}

static bool rewrite(const struct link_job *job, size_t index, const char *output, void *state,
                    struct error *error)
{
    (void)state;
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
    return tracing_copy_libraries(job, rewrite, NULL, error);
}

const struct backend backend_e9 = {
    .name = "e9",
    .obstacle = obstacle,
    .is_traced = true,
    .runtime = "harness-traced.o",
    .set_up = set_up,
    .marker = TRACER_HARNESS,
};
