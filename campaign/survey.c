#include "campaign/survey.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/rng.h"
#include "learn/edges.h"
#include "prog/binary.h"
#include "prog/refine/reached.h"
#include "prog/rules/rules.h"
#include "protocol/backlog.h"
#include "runner/fault.h"

#include <math.h>
#include <stdlib.h>

#define CHECK_SECONDS 3.0

enum {
    TIMEOUT_MS = 200,  // Besides what its functions are known to need.
    COMPARED_MS = 100, // Every seed is compared, and many may hang.
};

struct surveyor {
    struct survey *survey;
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

static void note_reached(struct surveyor *surveyor, uint32_t ran)
{
    struct prog *prog = &surveyor->prog;
    bool keeps_rules = reached_keeps_rules(prog, surveyor->rules);
    for (uint32_t i = 0; i < ran; i++) {
        struct stmt *stmt = prog->stmts[i];
        if (!stmt_is_tracked(stmt))
            continue;
        surveyor->survey->returned[stmt->function->id] = true;
        if (keeps_rules && !reached_passes_null_handle(prog, surveyor->rules, stmt))
            surveyor->survey->reached[stmt->function->id] = true;
    }
}

static void note_coverage(struct surveyor *surveyor)
{
    struct runner_map map = runner_map(surveyor->runner);
    for (uint32_t i = 0; (i = edges_next(map.counts, map.size, i)) < map.size; i++) {
        if (surveyor->counts[i])
            continue;
        surveyor->counts[i] = 1;
        surveyor->survey->entries++;
        if (i < map.first_edge || map.edges == 0)
            continue;
        uint32_t edge = (i - map.first_edge) % map.edges;
        surveyor->survey->edges += !surveyor->covered[edge];
        surveyor->covered[edge] = true;
    }
}

static bool may_reach_more(const struct surveyor *surveyor)
{
    const struct prog *prog = &surveyor->prog;
    for (uint32_t i = 0; i < prog->count; i++)
        if (stmt_is_tracked(prog->stmts[i]) &&
            !surveyor->survey->reached[prog->stmts[i]->function->id])
            return true;
    return false;
}

// Nothing else has seen the fault of a program that afl-fuzz had no time for.
static bool keep_fault(struct surveyor *surveyor, const struct shared_fault *fault,
                       struct error *error)
{
    return !surveyor->dir || fault->kind == FAULT_TIMEOUT ||
           !reached_keeps_rules(&surveyor->prog, surveyor->rules) ||
           fault_save(surveyor->dir, fault, &surveyor->prog, FAULT_LABEL_EARLY, error);
}

// Without RUN_TRACED only functions are counted, which is far quicker.
static bool survey_file(struct surveyor *surveyor, const char *path, unsigned flags,
                        struct error *error)
{
    struct buffer *bytes = &surveyor->bytes;
    if (!file_read(path, LIMIT_FILE_SIZE, bytes, NULL) ||
        !binary_decode(&surveyor->prog, bytes->data, bytes->size, NULL) ||
        (!flags && !may_reach_more(surveyor)))
        return true;
    uint64_t hash = hash_bytes(bytes->data, bytes->size, 0);
    uintptr_t known = (uintptr_t)table_get(surveyor->replays, hash);
    if (known && !flags) {
        note_reached(surveyor, (uint32_t)known - 1);
        return true;
    }
    const struct shared_run *run = runner_run(
        surveyor->runner, (struct run_request){.bytes = bytes, .flags = flags, TIMEOUT_MS}, error);
    if (!run)
        return false;
    uint32_t ran = count_ran(&surveyor->prog, run);
    note_reached(surveyor, ran);
    if (flags && run->outcome != OUTCOME_REFUSED)
        note_coverage(surveyor);
    if (run->outcome == OUTCOME_FAULT && backlog_is_new(path))
        return keep_fault(surveyor, &run->fault, error);
    table_put(surveyor->replays, hash, (void *)((uintptr_t)ran + 1));
    return true;
}

// Goes on from `*next` until the deadline.
static bool survey_files(struct surveyor *surveyor, const struct file_list *programs, size_t *next,
                         unsigned flags, double deadline, struct error *error)
{
    for (; *next < programs->count && clock_now() < deadline; ++*next) {
        if (!survey_file(surveyor, programs->paths[*next], flags, error))
            return false;
        surveyor->survey->edges_after[*next] = surveyor->survey->edges;
    }
    return true;
}

uint32_t survey_function_total(const struct api *api)
{
    uint32_t total = api_count_true_functions(api);
    for (uint32_t i = 0; i < api->skipped_count; i++)
        total += api->skipped[i].defined;
    return total;
}

static void count_functions(struct survey *survey, const struct api *api)
{
    survey->function_total = survey_function_total(api);
    for (uint32_t i = 0; i < api->function_count; i++)
        survey->reached_count += survey->reached[i] && !api->functions[i]->macro;
}

// The survey is made in `arena`. The surveyor must be closed whatever the outcome.
static bool surveyor_open(struct surveyor *surveyor, const struct campaign *campaign,
                          size_t program_count, struct arena *arena, struct error *error)
{
    struct api *api = surveyor->prog.api = campaign->api;
    *surveyor->survey = (struct survey){
        .reached = arena_alloc(arena, api->function_count + 1),
        .returned = arena_alloc(arena, api->function_count + 1),
        .edges_after = arena_alloc(arena, (program_count + 1) * sizeof(uint32_t)),
    };
    surveyor->rules = rules_load(api, campaign->dir, error);
    surveyor->runner = surveyor->rules ? runner_start(campaign->harness, false, error) : NULL;
    return surveyor->runner;
}

static void surveyor_close(struct surveyor *surveyor)
{
    runner_stop(surveyor->runner);
    rules_free(surveyor->rules);
    prog_free(&surveyor->prog);
    buffer_free(&surveyor->bytes);
}

static void prepare_coverage(struct surveyor *surveyor, struct arena *arena)
{
    struct survey *survey = surveyor->survey;
    survey->map = runner_map(surveyor->runner);
    survey->map.counts = NULL;
    survey->edge_total = runner_is_traced(surveyor->runner) ? 0 : survey->map.edges;
    surveyor->counts = arena_alloc(arena, survey->map.size);
    surveyor->covered = arena_alloc(arena, (size_t)survey->map.edges + 1);
}

// Programs are traced for a quarter of the time. If that is not enough, the rest are run for their
// functions first.
static bool survey_in_time(struct surveyor *surveyor, const struct file_list *programs,
                           double seconds, struct error *error)
{
    double start = clock_now();
    size_t traced = 0;
    if (!survey_files(surveyor, programs, &traced, RUN_TRACED, start + seconds / 4, error))
        return false;
    size_t looked = traced;
    bool done = survey_files(surveyor, programs, &looked, 0, start + seconds, error) &&
                survey_files(surveyor, programs, &traced, RUN_TRACED, start + seconds, error);
    surveyor->survey->has_all_functions = looked == programs->count;
    surveyor->survey->has_all_edges = traced == programs->count;
    return done;
}

static bool survey_all(struct surveyor *surveyor, struct campaign *campaign,
                       const struct file_list *programs, double seconds, struct error *error)
{
    bool done = surveyor_open(surveyor, campaign, programs->count, &campaign->arena, error);
    if (done) {
        prepare_coverage(surveyor, &campaign->arena);
        done = survey_in_time(surveyor, programs, seconds, error);
        count_functions(surveyor->survey, campaign->api);
    }
    surveyor_close(surveyor);
    return done;
}

bool survey_programs(struct campaign *campaign, const struct file_list *programs,
                     struct survey *survey, struct error *error)
{
    struct table replays = {0};
    struct surveyor surveyor = {.survey = survey, .replays = &replays};
    bool done = survey_all(&surveyor, campaign, programs, INFINITY, error);
    table_free(&replays);
    return done;
}

bool survey_briefly(struct campaign *campaign, const struct file_list *programs, double seconds,
                    struct table *replays, struct survey *survey, struct error *error)
{
    struct surveyor surveyor = {.survey = survey, .replays = replays, .dir = campaign->dir};
    return survey_all(&surveyor, campaign, programs, seconds, error);
}

size_t survey_reach(const struct campaign *campaign, const struct file_list *programs,
                    double seconds, struct table *replays, bool *reached)
{
    struct arena arena = {0};
    struct survey survey;
    struct surveyor surveyor = {.survey = &survey, .replays = replays};
    struct error ignored;
    size_t looked = 0;
    if (surveyor_open(&surveyor, campaign, programs->count, &arena, &ignored)) {
        survey.reached = reached;
        survey_files(&surveyor, programs, &looked, 0, clock_now() + seconds, &ignored);
    }
    surveyor_close(&surveyor);
    arena_free(&arena);
    return looked;
}

const char *survey_edges_text(const struct survey *survey, struct arena *arena)
{
    return survey->edge_total ? arena_format(arena, "%u of %u", survey->edges, survey->edge_total)
                              : arena_format(arena, "%u", survey->edges);
}

// Gives programs in a shuffled order, until there are no more or its time is up.
struct sampler {
    const char **paths;
    size_t left;
    struct rng rng;
    double deadline;
};

// The time starts once a tracer has. The caller frees `paths`.
static struct sampler sampler_start(struct runner *runner, const struct file_list *programs)
{
    runner_map(runner);
    struct sampler sampler = {.paths = memory_alloc((programs->count + 1) * sizeof(char *)),
                              .left = programs->count,
                              .deadline = clock_now() + CHECK_SECONDS};
    for (size_t i = 0; i < programs->count; i++)
        sampler.paths[i] = programs->paths[i];
    return sampler;
}

static const char *sampler_next(struct sampler *sampler)
{
    if (sampler->left == 0 || clock_now() > sampler->deadline)
        return NULL;
    size_t picked = rng_below(&sampler->rng, sampler->left);
    const char *path = sampler->paths[picked];
    sampler->paths[picked] = sampler->paths[--sampler->left];
    return path;
}

static bool covers_an_edge(struct runner *runner)
{
    struct runner_map map = runner_map(runner);
    return edges_next(map.counts, map.size, map.first_edge) < map.size;
}

static bool find_coverage(struct runner *runner, const struct file_list *programs,
                          struct sampler *sampler, struct error *error)
{
    if (programs->count == 0)
        return error_set(error, "there is no program to start from; run 'callfuzz build' again to "
                                "get the first seeds back");
    size_t refused = 0;
    for (const char *path; (path = sampler_next(sampler));) {
        const struct shared_run *run =
            runner_run(runner, (struct run_request){.path = path, RUN_TRACED, TIMEOUT_MS}, error);
        if (!run)
            return false;
        if (run->outcome == OUTCOME_REFUSED)
            refused++;
        else if (covers_an_edge(runner))
            return true;
    }
    if (refused == programs->count - sampler->left)
        return error_set(error,
                         "the harness refuses every program, such as %s, as made for another API; "
                         "run 'callfuzz build' again, in a new folder if the API has changed",
                         programs->paths[0]);
    return error_set(error,
                     "no program records coverage in the library; %s, or see what a seed does with "
                     "'callfuzz run DIR %s'",
                     runner_is_traced(runner)
                         ? "try another --backend"
                         : "compile the files that define its functions with afl-clang-fast",
                     programs->paths[0]);
}

bool survey_check_coverage(const char *harness, const struct file_list *programs,
                           struct error *error)
{
    struct runner *runner = runner_start(harness, false, error);
    if (!runner)
        return false;
    struct sampler sampler = sampler_start(runner, programs);
    bool found = find_coverage(runner, programs, &sampler, error);
    free(sampler.paths);
    runner_stop(runner);
    return found;
}

// A library's own fault may come and go with the layout of memory, so every run must agree, also
// one with the exact heap. A tracer may be slow or need more memory, and that is no damage.
static bool compare_runs(struct runner *runner, const char *path, struct error *error)
{
    static const unsigned runs[] = {0, RUN_TRACED, RUN_FRESH | RUN_EXACT, RUN_FRESH | RUN_TRACED};
    const struct shared_run *run = NULL;
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        run = runner_run(runner, (struct run_request){.path = path, runs[i], COMPARED_MS}, error);
        if (!run)
            return false;
        bool crashed = run->outcome == OUTCOME_FAULT && run->fault.kind != FAULT_TIMEOUT &&
                       run->fault.kind != FAULT_MEMORY;
        if (runs[i] & RUN_TRACED ? !crashed : run->outcome != OUTCOME_DONE)
            return true;
    }
    return error_set(error,
                     "the seed %s faults (%s) only when it is traced, so the back end breaks the "
                     "library; try another --backend, or leave that function out with --skip",
                     file_name(path), fault_kind_name(run->fault.kind));
}

bool survey_check_tracer(const char *harness, const struct file_list *programs, struct error *error)
{
    struct runner *runner = runner_start(harness, false, error);
    if (!runner)
        return false;
    struct sampler sampler = sampler_start(runner, programs);
    bool agree = true;
    for (const char *path; agree && (path = sampler_next(&sampler));)
        agree = compare_runs(runner, path, error);
    free(sampler.paths);
    runner_stop(runner);
    return agree;
}
