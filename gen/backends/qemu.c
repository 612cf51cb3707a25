// Coverage from a plugin for qemu-user. `trace` has the plugin and a link to the emulator.
#include "base/file.h"
#include "gen/backends/tracing.h"
#include "gen/path.h"
#include "protocol/tracer.h"

static const char *find_qemu(struct arena *arena, const struct recipe *recipe)
{
    return process_find(arena,
                        arena_format(arena, "qemu-%s", backend_processor(arena, recipe->target)));
}

static const char *obstacle(const struct backend_choice *choice)
{
    struct arena *arena = &choice->recipe->arena;
    if (find_qemu(arena, choice->recipe))
        return NULL;
    return arena_format(arena, "qemu-%s is not on PATH; install it (Debian: qemu-user)",
                        choice->processor);
}

static bool set_up(const struct link_job *job, struct error *error)
{
    const char *qemu = path_absolute(job->arena, find_qemu(job->arena, job->recipe));
    return file_link(qemu, tracing_path(job, "qemu"), error) &&
           file_copy(file_join(job->arena, job->runtime, "qemu-plugin.so"),
                     tracing_path(job, "plugin.so"), error) &&
           file_copy(file_join(job->arena, job->runtime, TRACER_LAUNCHER),
                     file_join(job->arena, job->folder, TRACER_LAUNCHER), error);
}

const struct backend backend_qemu = {
    .name = "qemu",
    .obstacle = obstacle,
    .is_traced = true,
    .runtime = "harness-traced.o",
    .set_up = set_up,
    .marker = TRACER_LAUNCHER,
    .needs_qemu_mode = true,
};
