#include "cli/survey.h"

#include "learn/fault.h"
#include "prog/binary.h"
#include "prog/judge.h"
#include "prog/rules.h"

enum {
    TIMEOUT_MS = 1000,
    COMPARED_MS = 100, // Every seed is compared, and many may hang.
};

struct surveyor {
    struct survey *survey;
    struct rules *rules;
    struct runner *runner;
    struct prog prog;
    struct buffer bytes;
    uint8_t *counts; // Nonzero for each entry of the map that any program has used.
    bool *covered;   // By edge.
};

static void note_reached(struct surveyor *surveyor, const struct shared_run *run)
{
    struct prog *prog = &surveyor->prog;
    bool keeps_rules = judge_keeps_rules(prog, surveyor->rules);
    uint32_t ran = run->outcome == OUTCOME_DONE ? prog->count : MIN_OF(run->statement, prog->count);
    for (uint32_t i = 0; i < ran; i++) {
        struct stmt *stmt = prog->stmts[i];
        if (!stmt_is_tracked(stmt))
            continue;
        surveyor->survey->returned[stmt->function->id] = true;
        if (keeps_rules && !judge_passes_null_handle(prog, surveyor->rules, stmt))
            surveyor->survey->reached[stmt->function->id] = true;
    }
}

static void note_coverage(struct surveyor *surveyor)
{
    struct runner_map map = runner_map(surveyor->runner);
    for (uint32_t i = 0; i < map.size; i++) {
        if (!map.counts[i] || surveyor->counts[i])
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

static bool survey_file(struct surveyor *surveyor, const char *path, struct error *error)
{
    struct buffer *bytes = &surveyor->bytes;
    if (!file_read(path, LIMIT_FILE_SIZE, bytes, NULL) ||
        !binary_decode(&surveyor->prog, bytes->data, bytes->size, NULL))
        return true;
    const struct shared_run *run =
        runner_run(surveyor->runner, bytes->data, bytes->size, RUN_TRACED, TIMEOUT_MS, error);
    if (!run)
        return false;
    if (run->outcome == OUTCOME_REFUSED)
        return true;
    if (run->outcome != OUTCOME_FAULT || run->fault.kind != FAULT_LOST)
        note_reached(surveyor, run);
    note_coverage(surveyor);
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

bool survey_programs(struct campaign *campaign, const struct file_list *programs,
                     struct survey *survey, struct error *error)
{
    struct api *api = campaign->api;
    *survey = (struct survey){
        .reached = arena_alloc(&campaign->arena, api->function_count + 1),
        .returned = arena_alloc(&campaign->arena, api->function_count + 1),
        .edges_after = arena_alloc(&campaign->arena, (programs->count + 1) * sizeof(uint32_t)),
    };
    struct surveyor surveyor = {.survey = survey, .prog = {.api = api}};
    surveyor.rules = rules_load(api, campaign->dir, error);
    surveyor.runner = surveyor.rules ? runner_start(campaign->harness, false, error) : NULL;
    if (!surveyor.runner) {
        rules_free(surveyor.rules);
        return false;
    }
    survey->map = runner_map(surveyor.runner);
    survey->map.counts = NULL;
    survey->edge_total = runner_is_traced(surveyor.runner) ? 0 : survey->map.edges;
    surveyor.counts = arena_alloc(&campaign->arena, survey->map.size);
    surveyor.covered = arena_alloc(&campaign->arena, (size_t)survey->map.edges + 1);

    bool done = true;
    for (size_t i = 0; done && i < programs->count; i++) {
        done = survey_file(&surveyor, programs->paths[i], error);
        survey->edges_after[i] = survey->edges;
    }
    count_functions(survey, api);
    runner_stop(surveyor.runner);
    rules_free(surveyor.rules);
    prog_free(&surveyor.prog);
    buffer_free(&surveyor.bytes);
    return done;
}

const char *survey_edges_text(const struct survey *survey, struct arena *arena)
{
    return survey->edge_total ? arena_format(arena, "%u of %u", survey->edges, survey->edge_total)
                              : arena_format(arena, "%u", survey->edges);
}

static bool covers_an_edge(struct runner *runner)
{
    struct runner_map map = runner_map(runner);
    for (uint32_t i = map.first_edge; i < map.size; i++)
        if (map.counts[i])
            return true;
    return false;
}

static bool find_coverage(struct runner *runner, const struct file_list *programs,
                          struct buffer *bytes, struct error *error)
{
    if (programs->count == 0)
        return error_set(error, "there is no program to start from; run 'callfuzz build' again to "
                                "get the first seeds back");
    size_t refused = 0;
    for (size_t i = 0; i < programs->count; i++) {
        const struct shared_run *run =
            file_read(programs->paths[i], LIMIT_FILE_SIZE, bytes, error)
                ? runner_run(runner, bytes->data, bytes->size, RUN_TRACED, TIMEOUT_MS, error)
                : NULL;
        if (!run)
            return false;
        if (run->outcome == OUTCOME_REFUSED)
            refused++;
        else if (covers_an_edge(runner))
            return true;
    }
    if (refused == programs->count)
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
    struct buffer bytes = {0};
    bool found = find_coverage(runner, programs, &bytes, error);
    buffer_free(&bytes);
    runner_stop(runner);
    return found;
}

// A library's own fault may come and go with the layout of memory, so every run must agree, also
// one with the exact heap. A tracer may be slow or need more memory, and that is no damage.
static bool compare_runs(struct runner *runner, const struct buffer *bytes, const char *path,
                         struct error *error)
{
    static const unsigned runs[] = {0, RUN_TRACED, RUN_FRESH | RUN_EXACT, RUN_FRESH | RUN_TRACED};
    const struct shared_run *run = NULL;
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        run = runner_run(runner, bytes->data, bytes->size, runs[i], COMPARED_MS, error);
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
    struct buffer bytes = {0};
    bool agree = runner;
    for (size_t i = 0; agree && i < programs->count; i++)
        agree = file_read(programs->paths[i], LIMIT_FILE_SIZE, &bytes, error) &&
                compare_runs(runner, &bytes, programs->paths[i], error);
    buffer_free(&bytes);
    runner_stop(runner);
    return agree;
}
