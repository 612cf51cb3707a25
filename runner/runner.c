// A library without instrumentation has two harnesses. Programs run in the native one, which is
// fast and has the library's own addresses. The traced one starts only when coverage is asked for,
// and then repeats the latest program.
#include "runner/runner.h"

#include "base/file.h"
#include "prog/binary.h"
#include "protocol/tracer.h"
#include "runner/exact.h"
#include "runner/harness_process.h"
#include "runner/needs.h"
#include "runner/scrutinise.h"

#include <stdlib.h>
#include <unistd.h>

struct runner {
    struct arena arena;
    struct harness_process *plain;
    struct harness_process *traced; // NULL until it is needed.
    const char *launcher;           // Of the traced harness, or NULL.
    const char *traced_harness;     // NULL when `plain` records coverage itself.
    struct harness_process *latest; // Ran the latest program; NULL before the first.
    struct buffer program;
    uint32_t exact_window;
    bool lost_trace;
    struct error why_lost;
    struct needs needs;
    struct shared_run scrutinised;
};

static const char *beside(struct runner *runner, const char *harness, const char *name)
{
    const char *path =
        arena_format(&runner->arena, "%.*s%s", (int)(file_name(harness) - harness), harness, name);
    return file_exists(path) ? path : NULL;
}

struct runner *runner_start(const char *path, bool show_output, struct error *error)
{
    return runner_start_into(path, show_output ? STDOUT_FILENO : OUTPUT_DROPPED, error);
}

struct runner *runner_start_into(const char *path, int output, struct error *error)
{
    struct runner *runner = memory_alloc(sizeof *runner);
    bool is_foreign = beside(runner, path, TRACER_ROOT);
    runner->traced_harness = beside(runner, path, TRACER_HARNESS);
    runner->launcher = runner->traced_harness ? NULL : beside(runner, path, TRACER_LAUNCHER);
    if (runner->launcher && !is_foreign)
        runner->traced_harness = arena_format(&runner->arena, "%s", path);
    const char *dir = arena_format(&runner->arena, "%.*s.", (int)(file_name(path) - path), path);
    if (needs_load(&runner->needs, dir, error))
        runner->plain =
            harness_process_start(is_foreign ? runner->launcher : NULL, path, output, error);
    if (runner->plain)
        return runner;
    runner_stop(runner);
    return NULL;
}

void runner_stop(struct runner *runner)
{
    if (!runner)
        return;
    harness_process_stop(runner->plain);
    harness_process_stop(runner->traced);
    buffer_free(&runner->program);
    arena_free(&runner->arena);
    free(runner);
}

struct needs *runner_needs(struct runner *runner)
{
    return &runner->needs;
}

// The process that records coverage. NULL when it has failed.
static struct harness_process *tracing_process(struct runner *runner)
{
    if (!runner->traced_harness)
        return runner->plain;
    if (!runner->traced && !runner->lost_trace)
        runner->traced = harness_process_start(runner->launcher, runner->traced_harness,
                                               OUTPUT_DROPPED, &runner->why_lost);
    runner->lost_trace |= !runner->traced;
    return runner->lost_trace ? NULL : runner->traced;
}

const struct shared_run *runner_refusal(void)
{
    static struct shared_run refusal; // Zeroed, as it is too large to store in the program.
    refusal.outcome = OUTCOME_REFUSED;
    return &refusal;
}

// A native harness shows no paths, so the traced one has a turn if all else is the same.
static const struct shared_run *run_with_fills(struct runner *runner, struct scrutineer scrutineer)
{
    const struct shared_run *run = scrutinise_fills(&scrutineer);
    struct harness_process *traced =
        run && !outcome_info[run->outcome].has_record ? tracing_process(runner) : NULL;
    if (!traced || traced == scrutineer.process)
        return run;
    scrutineer.process = runner->latest = traced;
    return scrutinise_fills(&scrutineer);
}

static struct scrutiny plan_scrutiny(unsigned flags)
{
    enum fill fill = flags & RUN_ZEROED ? FILL_ZERO : FILL_HIGH;
    return (struct scrutiny){.stack_fill = flags & RUN_CONTENTS ? fill : FILL_USUAL,
                             .last_zeroed = flags & RUN_ZEROED ? UINT32_MAX : 0,
                             .lists_chances = flags & RUN_CHANCES};
}

const struct shared_run *runner_run(struct runner *runner, struct run_request request,
                                    struct error *error)
{
    if (request.prog && !binary_encode(request.prog, &runner->program, NULL))
        return runner_refusal();
    if (request.path && !file_read(request.path, LIMIT_FILE_SIZE, &runner->program, error))
        return NULL;
    const struct buffer *bytes = request.bytes ? request.bytes : &runner->program;
    struct harness_process *process =
        request.flags & RUN_TRACED ? tracing_process(runner) : runner->plain;
    if (runner->lost_trace) {
        error_format(error, "%s", runner->why_lost.text);
        return NULL;
    }
    runner->latest = process;
    struct order order = {bytes->data,
                          bytes->size,
                          request.flags,
                          request.timeout_ms,
                          .needs = &runner->needs,
                          .scrutiny = plan_scrutiny(request.flags)};
    if (request.flags & (RUN_LEAKS | RUN_FILLS)) {
        struct scrutineer scrutineer = {process, order, &request, &runner->scrutinised, error};
        return request.flags & RUN_LEAKS ? scrutinise_leaks(&scrutineer)
                                         : run_with_fills(runner, scrutineer);
    }
    return request.flags & RUN_EXACT
               ? exact_run(process, order, request.tight_size, &runner->exact_window, error)
               : harness_process_run(process, &order, error);
}

struct shared_batch *runner_batch(struct runner *runner)
{
    struct harness_process *process = tracing_process(runner);
    return &harness_process_view(process ? process : runner->plain)->shared->batch;
}

const struct shared_run *runner_run_batch(struct runner *runner, struct batch_limits *limits,
                                          struct error *error)
{
    struct harness_process *process = tracing_process(runner);
    if (!process) {
        error_format(error, "%s", runner->why_lost.text);
        return NULL;
    }
    runner->latest = process;
    struct order order = {
        .timeout_ms = limits->timeout_ms, .needs = &runner->needs, .batch = limits};
    const struct shared_run *run = harness_process_run(process, &order, error);
    limits->slow_ms = harness_process_view(process)->shared->slow_ms;
    return run;
}

const struct buffer *runner_program(const struct runner *runner)
{
    return &runner->program;
}

struct runner_map runner_map(struct runner *runner)
{
    struct harness_process *process = tracing_process(runner);
    if (process && runner->latest && runner->latest != process) {
        struct order order = harness_process_view(runner->latest)->last;
        order.flags = 0;
        order.exact.layout = LAYOUT_NONE;
        order.scrutiny = (struct scrutiny){0};
        runner->latest = process;
        runner->lost_trace = !harness_process_run(process, &order, &runner->why_lost);
    }
    return harness_process_view(process ? process : runner->plain)->map;
}

static const struct shared *latest_shared(const struct runner *runner)
{
    return harness_process_view(runner->latest ? runner->latest : runner->plain)->shared;
}

const struct comparisons *runner_comparisons(const struct runner *runner)
{
    return &latest_shared(runner)->comparisons;
}

const struct shared_outputs *runner_outputs(const struct runner *runner)
{
    return &latest_shared(runner)->outputs;
}

bool runner_is_traced(const struct runner *runner)
{
    return runner->traced_harness || runner->launcher;
}

bool runner_is_emulated(const struct runner *runner)
{
    return runner->launcher;
}
