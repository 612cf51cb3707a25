// A large library's functions share the map's contexts, so the map that a whole queue leaves cannot
// tell them apart. The map of a run that tracks only one function can.
#include "campaign/status/function_edges.h"

#include "base/hash.h"
#include "base/table.h"
#include "learn/edges.h"
#include "prog/binary.h"
#include "runner/runner.h"

enum {
    TIMEOUT_MS = 200, // Besides what its functions are known to need.
};

struct counter {
    struct runner *runner;
    struct prog prog, variant;
    struct table covered; // By function and edge.
    uint32_t *edges;
};

static bool count_function(struct counter *counter, const struct function *function,
                           struct error *error)
{
    struct prog *variant = &counter->variant;
    prog_copy(variant, &counter->prog);
    for (uint32_t i = 0; i < variant->count; i++)
        if (stmt_is_tracked(variant->stmts[i]) && variant->stmts[i]->function != function)
            variant->stmts[i]->flags &= ~STMT_TRACKED;
    const struct shared_run *run = runner_run(
        counter->runner, (struct run_request){variant, .flags = RUN_TRACED, TIMEOUT_MS}, error);
    if (!run || run->outcome == OUTCOME_REFUSED)
        return run != NULL;
    struct runner_map map = runner_map(counter->runner);
    for (uint32_t i = map.first_edge; (i = edges_next(map.counts, map.size, i)) < map.size; i++) {
        uint64_t key = hash_number((i - map.first_edge) % map.edges, function->hash);
        counter->edges[function->id] += !table_get(&counter->covered, key);
        table_put(&counter->covered, key, counter);
    }
    return true;
}

static bool is_first_tracked(const struct prog *prog, const struct stmt *call)
{
    for (uint32_t i = 0; i < call->index; i++)
        if (stmt_is_tracked(prog->stmts[i]) && prog->stmts[i]->function == call->function)
            return false;
    return true;
}

static bool count_program(struct counter *counter, struct error *error)
{
    const struct prog *prog = &counter->prog;
    for (uint32_t i = 0; i < prog->count; i++)
        if (stmt_is_tracked(prog->stmts[i]) && is_first_tracked(prog, prog->stmts[i]) &&
            !count_function(counter, prog->stmts[i]->function, error))
            return false;
    return true;
}

const uint32_t *function_edges_count(struct campaign *campaign, const struct file_list *programs,
                                     struct error *error)
{
    struct api *api = campaign->api;
    struct counter counter = {
        .runner = runner_start(campaign->harness, false, error),
        .prog.api = api,
        .variant.api = api,
        .edges = arena_alloc(&campaign->arena, (api->function_count + 1) * sizeof(uint32_t)),
    };
    struct buffer bytes = {0};
    bool done = counter.runner != NULL;
    for (size_t i = 0; done && i < programs->count; i++)
        if (file_read(programs->paths[i], LIMIT_FILE_SIZE, &bytes, NULL) &&
            binary_decode(&counter.prog, bytes.data, bytes.size, NULL))
            done = count_program(&counter, error);
    runner_stop(counter.runner);
    buffer_free(&bytes);
    prog_free(&counter.prog);
    prog_free(&counter.variant);
    table_free(&counter.covered);
    return done ? counter.edges : NULL;
}
