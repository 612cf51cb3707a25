// Coverage from copies of the libraries that gen/x86 has rewritten.
#include "base/file.h"
#include "gen/backends/tracing.h"
#include "gen/x86/rewrite.h"
#include "protocol/tracer.h"

#define MARKER TRACER_FOLDER "/native"

static bool rewrite(const struct link_job *job, size_t index, const char *output, void *counters,
                    struct error *error)
{
    return rewrite_library(job->libraries->items[index].binary.path,
                           backend_is_asked(job->recipe) ? REWRITE_ANY : REWRITE_MOST, output,
                           counters, error);
}

static bool set_up(const struct link_job *job, struct error *error)
{
    uint32_t counters = 0;
    return tracing_copy_libraries(job, rewrite, &counters, error) &&
           file_write(file_join(job->arena, job->folder, MARKER), "", 0, error);
}

const struct backend backend_native = {
    .name = "native",
    .obstacle = tracing_rewriting_obstacle,
    .why_possible = "it is a shared library for x86-64",
    .knows_edges = true,
    .is_traced = true,
    .runtime = "harness-traced.o",
    .set_up = set_up,
    .marker = MARKER,
};
