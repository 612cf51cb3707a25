// Coverage from a plugin for qemu-user. `trace` has the plugin and a link to the emulator.
#include "base/file.h"
#include "gen/backends/tracing.h"
#include "gen/path.h"
#include "protocol/tracer.h"

#include <string.h>

static const char *find_qemu(struct arena *arena, const struct recipe *recipe)
{
    return process_find(arena,
                        arena_format(arena, "qemu-%s", backend_processor(arena, recipe->target)));
}

// What it prints for an option, or "".
static const char *ask(struct arena *arena, const char *qemu, const char *option)
{
    struct command command = {0};
    struct process_result result = {0};
    WORDS_ADD(arena, &command.argv, qemu, option);
    process_run(&command, &result, NULL);
    const char *text = arena_format(arena, "%s", buffer_text(&result.output));
    process_result_free(&result);
    return text;
}

static const char *obstacle(const struct backend_choice *choice)
{
    struct arena *arena = &choice->recipe->arena;
    const char *qemu = find_qemu(arena, choice->recipe);
    if (!qemu)
        return arena_format(arena, "qemu-%s is not on PATH; install it (Debian: qemu-user)",
                            choice->processor);
    if (!strstr(ask(arena, qemu, "-h"), "\n-plugin"))
        return arena_format(arena,
                            "%s loads no plugins; put one first on PATH that was configured with "
                            "--enable-plugins and without --static",
                            qemu);
    return NULL;
}

// A plugin must say which interface it has before QEMU says anything, and 11.1 takes only a new
// one.
static const char *choose_plugin(struct arena *arena, const char *qemu)
{
    const char *version = strstr(ask(arena, qemu, "-version"), " version ");
    return version && strverscmp(version, " version 11.0.50") >= 0 ? "qemu-plugin-7.so"
                                                                   : "qemu-plugin.so";
}

static bool set_up(const struct link_job *job, struct error *error)
{
    const char *qemu = path_absolute(job->arena, find_qemu(job->arena, job->recipe));
    return file_link(qemu, tracing_path(job, "qemu"), error) &&
           file_copy(file_join(job->arena, job->runtime, choose_plugin(job->arena, qemu)),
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
