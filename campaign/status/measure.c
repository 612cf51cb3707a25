#include "campaign/status/measure.h"

#include "base/clock.h"
#include "base/hash.h"
#include "learn/edges.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/rules/rules.h"
#include "protocol/backlog.h"
#include "runner/fault.h"

enum {
    TIMEOUT_MS = 200, // Besides what its functions are known to need.
};

struct measurer {
    struct measurement *measured;
    struct table *replays; // By the hash of a program: 1 more than the statements that ran.
    const char *dir;       // Of the campaign, if it is to get the faults of programs that wait.
    struct rules *rules;
    struct runner *runner;
    struct prog prog;
    struct buffer bytes;
    uint8_t *counts; // Nonzero for each entry of the map that any program has used.
    bool *covered;   // By edge.
};

static uint32_t count_ran(const struct prog *prog, const struct shared_run *run)
{
    if (run->outcome == OUTCOME_REFUSED ||
        (run->outcome == OUTCOME_FAULT && run->fault.kind == FAULT_LOST))
        return 0;
    return run->outcome == OUTCOME_DONE ? prog->count : MIN_OF(run->statement, prog->count);
}

static void note_reached(struct measurer *measurer, uint32_t ran)
{
    struct prog *prog = &measurer->prog;
    bool keeps_rules = refine_check(prog, measurer->rules, NULL);
    for (uint32_t i = 0; i < ran; i++) {
        struct stmt *stmt = prog->stmts[i];
        if (!stmt_is_tracked(stmt))
            continue;
        measurer->measured->returned[stmt->function->id] = true;
        if (keeps_rules && !refine_passes_null_handle(prog, measurer->rules, stmt))
            measurer->measured->reached[stmt->function->id] = true;
    }
}

static void note_coverage(struct measurer *measurer)
{
    struct runner_map map = runner_map(measurer->runner);
    for (uint32_t i = 0; (i = edges_next(map.counts, map.size, i)) < map.size; i++) {
        if (measurer->counts[i])
            continue;
        measurer->counts[i] = 1;
        measurer->measured->entries++;
        if (i < map.first_edge || map.edges == 0)
            continue;
        uint32_t edge = (i - map.first_edge) % map.edges;
        measurer->measured->edges += !measurer->covered[edge];
        measurer->covered[edge] = true;
    }
}

static bool may_reach_more(const struct measurer *measurer)
{
    const struct prog *prog = &measurer->prog;
    for (uint32_t i = 0; i < prog->count; i++)
        if (stmt_is_tracked(prog->stmts[i]) &&
            !measurer->measured->reached[prog->stmts[i]->function->id])
            return true;
    return false;
}

// Nothing else has seen the fault of a program that afl-fuzz had no time for.
static bool keep_fault(struct measurer *measurer, const struct shared_fault *fault,
                       struct error *error)
{
    return !measurer->dir || fault->kind == FAULT_TIMEOUT ||
           !refine_check(&measurer->prog, measurer->rules, NULL) ||
           fault_save(measurer->dir, fault, &measurer->prog, FAULT_LABEL_EARLY, error);
}

// Without RUN_TRACED only functions are counted, which is far quicker.
static bool measure_file(struct measurer *measurer, const char *path, unsigned flags,
                         struct error *error)
{
    struct buffer *bytes = &measurer->bytes;
    if (!file_read(path, LIMIT_FILE_SIZE, bytes, NULL) ||
        !binary_decode(&measurer->prog, bytes->data, bytes->size, NULL) ||
        (!flags && !may_reach_more(measurer)))
        return true;
    uint64_t hash = hash_bytes(bytes->data, bytes->size, 0);
    uintptr_t known = measurer->replays ? (uintptr_t)table_get(measurer->replays, hash) : 0;
    if (known && !flags) {
        note_reached(measurer, (uint32_t)known - 1);
        return true;
    }
    const struct shared_run *run = runner_run(
        measurer->runner, (struct run_request){.bytes = bytes, .flags = flags, TIMEOUT_MS}, error);
    if (!run)
        return false;
    uint32_t ran = count_ran(&measurer->prog, run);
    note_reached(measurer, ran);
    if (flags && run->outcome != OUTCOME_REFUSED)
        note_coverage(measurer);
    if (run->outcome == OUTCOME_FAULT && backlog_is_new(path))
        return keep_fault(measurer, &run->fault, error);
    if (measurer->replays)
        table_put(measurer->replays, hash, (void *)((uintptr_t)ran + 1));
    return true;
}

// Goes on from `*next` until the deadline.
static bool measure_files(struct measurer *measurer, const struct file_list *programs, size_t *next,
                          unsigned flags, double deadline, struct error *error)
{
    for (; *next < programs->count && clock_now() < deadline; ++*next) {
        if (!measure_file(measurer, programs->paths[*next], flags, error))
            return false;
        measurer->measured->edges_after[*next] = measurer->measured->edges;
    }
    return true;
}

uint32_t measure_function_total(const struct api *api)
{
    uint32_t total = api_count_true_functions(api);
    for (uint32_t i = 0; i < api->skipped_count; i++)
        total += api->skipped[i].defined;
    return total;
}

static void count_functions(struct measurement *measured, const struct api *api)
{
    measured->function_total = measure_function_total(api);
    for (uint32_t i = 0; i < api->function_count; i++)
        measured->reached_count += measured->reached[i] && !api->functions[i]->macro;
}

// The measurement is made in `arena`. The measurer must be closed whatever the outcome.
static bool measurer_open(struct measurer *measurer, const struct campaign *campaign,
                          size_t program_count, struct arena *arena, struct error *error)
{
    struct api *api = measurer->prog.api = campaign->api;
    *measurer->measured = (struct measurement){
        .reached = arena_alloc(arena, api->function_count + 1),
        .returned = arena_alloc(arena, api->function_count + 1),
        .edges_after = arena_alloc(arena, (program_count + 1) * sizeof(uint32_t)),
    };
    measurer->rules = rules_load(api, campaign->dir, error);
    measurer->runner = measurer->rules ? runner_start(campaign->harness, false, error) : NULL;
    return measurer->runner;
}

static void measurer_close(struct measurer *measurer)
{
    runner_stop(measurer->runner);
    rules_free(measurer->rules);
    prog_free(&measurer->prog);
    buffer_free(&measurer->bytes);
}

static void prepare_coverage(struct measurer *measurer, struct arena *arena)
{
    struct measurement *measured = measurer->measured;
    measured->map = runner_map(measurer->runner);
    measured->map.counts = NULL;
    measured->edge_total = runner_is_traced(measurer->runner) ? 0 : measured->map.edges;
    measurer->counts = arena_alloc(arena, measured->map.size);
    measurer->covered = arena_alloc(arena, (size_t)measured->map.edges + 1);
}

// Programs are traced for a quarter of the time. If that is not enough, the rest are run for their
// functions first.
static bool measure_in_time(struct measurer *measurer, const struct file_list *programs,
                            double seconds, struct error *error)
{
    double start = clock_now();
    size_t traced = 0;
    if (!measure_files(measurer, programs, &traced, RUN_TRACED, start + seconds / 4, error))
        return false;
    size_t looked = traced;
    bool done = measure_files(measurer, programs, &looked, 0, start + seconds, error) &&
                measure_files(measurer, programs, &traced, RUN_TRACED, start + seconds, error);
    measurer->measured->has_all_functions = looked == programs->count;
    measurer->measured->has_all_edges = traced == programs->count;
    return done;
}

bool measure_programs(struct campaign *campaign, const struct file_list *programs, double seconds,
                      struct table *replays, struct measurement *measured, struct error *error)
{
    struct measurer measurer = {measured, replays, .dir = replays ? campaign->dir : NULL};
    bool done = measurer_open(&measurer, campaign, programs->count, &campaign->arena, error);
    if (done) {
        prepare_coverage(&measurer, &campaign->arena);
        done = measure_in_time(&measurer, programs, seconds, error);
        count_functions(measured, campaign->api);
    }
    measurer_close(&measurer);
    return done;
}

size_t measure_reach(const struct campaign *campaign, const struct file_list *programs,
                     double seconds, struct table *replays, bool *reached)
{
    struct arena arena = {0};
    struct measurement measured;
    struct measurer measurer = {.measured = &measured, .replays = replays};
    struct error ignored;
    size_t looked = 0;
    if (measurer_open(&measurer, campaign, programs->count, &arena, &ignored)) {
        measured.reached = reached;
        measure_files(&measurer, programs, &looked, 0, clock_now() + seconds, &ignored);
    }
    measurer_close(&measurer);
    arena_free(&arena);
    return looked;
}

const char *measure_edges_text(const struct measurement *measured, struct arena *arena)
{
    return measured->edge_total
               ? arena_format(arena, "%u of %u", measured->edges, measured->edge_total)
               : arena_format(arena, "%u", measured->edges);
}
