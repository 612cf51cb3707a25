#include "campaign/status/measure.h"

#include "base/clock.h"
#include "base/hash.h"
#include "gen/backends/backend.h"
#include "learn/edges.h"
#include "learn/experiment/results.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/rules/rules.h"
#include "protocol/backlog.h"
#include "runner/fault.h"

#include <string.h>

enum {
    TIMEOUT_MS = 200, // Besides what its functions are known to need.
};

// How far a tracked call got.
enum deed {
    DEED_NONE,
    DEED_RETURNED,
    DEED_WORKED,
};

struct measurer {
    struct measurement *measured;
    struct table *replays; // Has each program that was observed, and the deeds of its calls.
    const char *dir;       // Of the campaign, if it is to get the faults of programs that wait.
    struct rules *rules;
    struct runner *runner;
    struct prog prog;
    struct buffer bytes;
    uint8_t *counts; // Nonzero for each entry of the map that any program has used.
    bool *covered;   // By edge.
};

static enum deed deed_of(struct measurer *measurer, const struct shared_run *run, struct stmt *call)
{
    enum call_end end = results_report(measurer->rules, &measurer->prog, run, call).end;
    return end == CALL_WORKED ? DEED_WORKED : end > CALL_NO_RETURN ? DEED_RETURNED : DEED_NONE;
}

// Goes by `run`, which it notes in `replays`; or without one, by what is noted there.
static void note_reached(struct measurer *measurer, uint64_t hash, const struct shared_run *run)
{
    struct prog *prog = &measurer->prog;
    bool keeps_rules = refine_check(prog, measurer->rules, NULL);
    for (uint32_t i = 0; i < prog->count; i++) {
        struct stmt *call = prog->stmts[i];
        if (!stmt_is_tracked(call))
            continue;
        uint64_t key = hash_bytes(&i, sizeof i, hash);
        uintptr_t deed =
            run ? deed_of(measurer, run, call) : (uintptr_t)table_get(measurer->replays, key);
        if (run && deed && measurer->replays)
            table_put(measurer->replays, key, (void *)deed);
        measurer->measured->returned[call->function->id] |= deed >= DEED_RETURNED && keeps_rules;
        measurer->measured->reached[call->function->id] |= deed == DEED_WORKED && keeps_rules;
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
        !binary_decode(&measurer->prog, bytes->data, bytes->size, NULL))
        return true;
    uint64_t hash = hash_bytes(bytes->data, bytes->size, 0);
    bool observes = may_reach_more(measurer);
    if (observes && measurer->replays && table_get(measurer->replays, hash)) {
        note_reached(measurer, hash, NULL);
        observes = false;
    }
    if (!observes && !flags)
        return true;
    // Observing is slow under a tracer, which repeats the program when its map is read.
    struct run_request request = {
        .bytes = bytes, .flags = observes ? RUN_OBSERVE : flags, TIMEOUT_MS};
    const struct shared_run *run = runner_run(measurer->runner, request, error);
    if (!run)
        return false;
    if (observes)
        note_reached(measurer, hash, run);
    if (flags && run->outcome != OUTCOME_REFUSED)
        note_coverage(measurer);
    // afl-fuzz has not seen a program whose name lacks the time of its finding.
    if (run->outcome == OUTCOME_FAULT &&
        (backlog_is_new(path) || !strstr(file_name(path), ",time:")))
        return keep_fault(measurer, &run->fault, error);
    if (observes && measurer->replays)
        table_put(measurer->replays, hash, measurer->replays);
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
    for (uint32_t i = 0; i < api->function_count; i++) {
        if (api->functions[i]->macro)
            continue;
        measured->reached_count += measured->reached[i];
        measured->returned_count += measured->returned[i];
    }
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

static void prepare_coverage(struct measurer *measurer, struct campaign *campaign)
{
    struct arena *arena = &campaign->arena;
    struct measurement *measured = measurer->measured;
    measured->map = runner_map(measurer->runner);
    measured->map.counts = NULL;
    measured->edge_total =
        backend_of_campaign(arena, campaign->dir)->knows_edges ? measured->map.edges : 0;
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
        prepare_coverage(&measurer, campaign);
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
