#include "learn/pilot.h"

#include "api/names.h"
#include "base/clock.h"
#include "learn/examine.h"
#include "learn/experiment/catalogue.h"
#include "learn/experiment/firing.h"
#include "learn/experiment/reach.h"
#include "learn/harvest.h"
#include "learn/pilot_state.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/refine/seeds.h"

#include <stdlib.h>

enum {
    MOST_LESSONS = 6,
    FIRST_RUNS = 40,
    LONGER_RUNS = 200, // For a function that does not yet work, or that others depend on.
};

// What is known of one function in this run.
struct visit {
    struct buffer best; // Encoded.
    bool is_sound;
    bool has_worked;
    bool is_probed;
};

struct pilot {
    struct learner *learner;
    struct pilot_sink sink;
    struct pilot_state state;
    char *path;
    struct visit *visits;
    const struct function **order; // Those that need least come first.
    struct table split_sorts;
    uint32_t position; // In rounds of `order`.
    uint32_t reached;  // Functions, but no macros, of which a call has worked.

    // The step in hand.
    struct experiment experiment;
    struct reach reach;
    const struct function *function;
    double seconds;
    unsigned offered, lessons;
};

static int compare_cost(const void *a, const void *b, void *context)
{
    const struct function *left = *(const struct function *const *)a;
    const struct function *right = *(const struct function *const *)b;
    uint32_t left_cost = rules_of(context, left)->cost;
    uint32_t right_cost = rules_of(context, right)->cost;
    if (left_cost != right_cost)
        return left_cost < right_cost ? -1 : 1;
    return left->id < right->id ? -1 : 1;
}

static uint32_t total_steps(const struct pilot *pilot)
{
    return pilot->learner->api->function_count * PILOT_ROUNDS;
}

static void skip_done(struct pilot *pilot)
{
    uint32_t count = pilot->learner->api->function_count;
    while (pilot->position < total_steps(pilot) &&
           pilot->state.rounds[pilot->order[pilot->position % count]->id] > pilot->position / count)
        pilot->position++;
    // Until initialisers and owners are known, a fault cannot be called unexplained.
    pilot->learner->is_early = pilot->position < total_steps(pilot);
}

struct pilot *pilot_open(struct learner *learner, struct pilot_sink sink, bool afresh,
                         struct error *error)
{
    const struct api *api = learner->api;
    struct pilot *pilot = memory_alloc(sizeof *pilot);
    *pilot = (struct pilot){
        .learner = learner,
        .sink = sink,
        .state = {.rounds = memory_alloc(api->function_count)},
        .path = memory_format("%s/pilot.json", learner->dir),
        .visits = memory_alloc(api->function_count * sizeof *pilot->visits),
        .order = memory_alloc(api->function_count * sizeof(struct function *)),
        .reach = {.best = {.api = learner->api}},
    };
    for (uint32_t i = 0; i < api->function_count; i++)
        pilot->order[i] = api->functions[i];
    qsort_r(pilot->order, api->function_count, sizeof(struct function *), compare_cost,
            learner->rules);
    if (!afresh && !pilot_state_load(&pilot->state, api, pilot->path, error)) {
        pilot_close(pilot);
        return NULL;
    }
    skip_done(pilot);
    return pilot;
}

void pilot_save(struct pilot *pilot)
{
    struct learner *learner = pilot->learner;
    teach_save(learner); // First, so that no step counts as done whose rules are lost.
    learner->failed |= !learner->failed && !pilot_state_save(&pilot->state, learner->api,
                                                             pilot->path, &learner->failure);
}

void pilot_close(struct pilot *pilot)
{
    if (!pilot)
        return;
    for (uint32_t i = 0; i < pilot->learner->api->function_count; i++)
        buffer_free(&pilot->visits[i].best);
    prog_free(&pilot->reach.best);
    table_free(&pilot->split_sorts);
    free(pilot->state.rounds);
    free(pilot->path);
    free(pilot->visits);
    free(pilot->order);
    free(pilot);
}

struct pilot_progress pilot_progress(const struct pilot *pilot)
{
    uint32_t count = pilot->learner->api->function_count;
    struct pilot_progress progress = {pilot->position, total_steps(pilot), pilot->reached, ""};
    if (progress.done < progress.total)
        progress.function = pilot->order[pilot->position % count]->name;
    return progress;
}

static void offer(struct pilot *pilot, const struct prog *prog)
{
    struct arena arena = {0};
    const char *function = name_for_file(&arena, pilot->function->name);
    pilot->sink.offer(pilot->sink.context,
                      arena_format(&arena, SEEDS_PILOT_NAME, function, pilot->offered++), prog);
    arena_free(&arena);
}

static void on_fault(void *context, struct prog *prog, const struct shared_fault *fault)
{
    struct pilot *pilot = context;
    double start = clock_now();
    uint64_t version = pilot->learner->version;
    examine_fault(pilot->learner, prog, fault, pilot->seconds / 2);
    // Time that taught a rule is not held against the climb, which can now get further.
    if (pilot->learner->version != version && pilot->lessons++ < MOST_LESSONS)
        pilot->experiment.deadline += clock_now() - start;
}

static void on_relation(void *context, struct prog *prog)
{
    struct pilot *pilot = context;
    if (experiment_faulted(&pilot->experiment))
        on_fault(pilot, prog, &pilot->experiment.run->fault);
    else if (pilot->offered < 4)
        offer(pilot, prog);
}

static bool adopt_best(struct pilot *pilot)
{
    const struct prog *best = &pilot->reach.best;
    if (pilot->reach.score)
        experiment_adopt(&pilot->experiment, best, prog_target(best)->index, NULL);
    return pilot->reach.score;
}

static bool for_structs(struct experiment *experiment,
                        bool (*probe)(struct experiment *, const struct site *))
{
    bool learned = false;
    FOR_LAST_SITES (site, experiment)
        learned |= initial_is_struct(experiment, site) && probe(experiment, site);
    return learned;
}

// Makes a plain program the experiment's base, whether it works or not.
static bool adopt_plain(struct pilot *pilot)
{
    struct experiment *experiment = &pilot->experiment;
    experiment->generator.tame = true;
    generate_program(&experiment->generator, pilot->function);
    bool made = refine(&experiment->generator);
    experiment->generator.tame = false;
    if (made)
        experiment_adopt(experiment, &experiment->trial, prog_target(&experiment->trial)->index,
                         NULL);
    return made;
}

static void glance(struct pilot *pilot)
{
    struct experiment *experiment = &pilot->experiment;
    if (!adopt_plain(pilot) || (constants_find(experiment) && !adopt_plain(pilot)))
        return;
    if (sentinels_probe(experiment) && !adopt_plain(pilot))
        return;
    for_structs(experiment, initial_find_initialiser);
    handles_find_head(experiment);
    handles_find_bare(experiment);
}

static void climb(struct pilot *pilot, unsigned runs, double seconds)
{
    experiment_allow(&pilot->experiment, seconds);
    reach_climb(&pilot->reach, &pilot->experiment, pilot->function,
                pilot->function->param_count ? runs : MIN_OF(runs, 2));
}

static void share_best(struct pilot *pilot)
{
    struct prog *best = &pilot->reach.best;
    harvest_arguments(pilot->learner, best,
                      learner_run(pilot->learner, best, RUN_OBSERVE, LEARNER_TIMEOUT_MS));
    firing_harvest(pilot->learner, best);
}

// Each part has its own share of the time, so that a slow function's climb cannot starve its
// probes.
static void reach_and_probe(struct pilot *pilot, struct visit *visit, double seconds)
{
    struct experiment *experiment = &pilot->experiment;
    // This is for a whole sort, and may take as long as several of its functions would.
    experiment_allow(experiment, 4 * seconds);
    kinds_split(experiment, pilot->function, &pilot->split_sorts);
    experiment_allow(experiment, seconds);
    firing_seek(experiment, pilot->function);
    experiment_allow(experiment, seconds / 4);
    if (adopt_plain(pilot))
        for_structs(experiment, initial_find_need);
    climb(pilot, FIRST_RUNS, seconds / 8);
    experiment_allow(experiment, seconds / 4);
    if (adopt_best(pilot) && constants_find(experiment))
        climb(pilot, FIRST_RUNS, seconds / 8);
    experiment_allow(experiment, seconds);
    if (!pilot->reach.is_sound)
        firing_seek_others(experiment, pilot->function);
    if (!pilot->reach.is_sound || rules_is_depended_on(pilot->learner->rules, pilot->function))
        climb(pilot, LONGER_RUNS, seconds / (pilot->reach.is_sound ? 16 : 4));
    experiment_allow(experiment, seconds);
    if (!adopt_best(pilot))
        return;
    if (for_structs(experiment, initial_find_initialiser)) {
        climb(pilot, FIRST_RUNS, seconds / 8);
        experiment_allow(experiment, seconds);
    }
    if (!adopt_best(pilot))
        return;
    probe_arguments(experiment);
    for_structs(experiment, initial_find_release);
    visit->is_probed = pilot->reach.is_sound;
    // Without a guess its arguments are of another kind, which is for the next round to probe.
    if (visit->is_probed && !experiment_is_late(experiment) &&
        probe_drop_guesses(pilot->learner, pilot->function)) {
        visit->is_probed = false;
        pilot->reach.score = 0;
    }
    climb(pilot, 0, seconds / 4);
    if (pilot->reach.score)
        share_best(pilot);
}

static void relate_and_finish(struct pilot *pilot, double seconds)
{
    struct experiment *experiment = &pilot->experiment;
    // Only now may the pool have the objects that some handles come from.
    if (adopt_plain(pilot) && handles_find_bare(experiment))
        pilot->reach.score = 0;
    climb(pilot, 0, seconds / 4);
    if (adopt_best(pilot) && for_structs(experiment, initial_find_need))
        pilot->reach.score = 0;
    climb(pilot, pilot->reach.score ? FIRST_RUNS / 2 : FIRST_RUNS,
          seconds / (pilot->reach.score ? 32 : 8));
    experiment_allow(experiment, seconds);
    if (!adopt_best(pilot))
        return;
    watch_base(experiment);
    for_structs(experiment, initial_find_release);
    ownership_probe(experiment);
    // Who owns what may depend on the objects, so the plainest are tried as well.
    for (int tries = 0; tries < 2 && adopt_plain(pilot); tries++)
        ownership_probe(experiment);
    climb(pilot, 0, seconds / 8);
    if (!pilot->reach.score)
        return;
    reach_shrink(&pilot->reach, experiment);
    offer(pilot, &pilot->reach.best);
    share_best(pilot);
    adopt_best(pilot);
    experiment_allow(experiment, seconds / 16);
    relations_probe(experiment, on_relation, pilot);
}

static void take_step(struct pilot *pilot, enum pilot_round round, double seconds)
{
    struct visit *visit = &pilot->visits[pilot->function->id];
    struct reach *reach = &pilot->reach;
    reach->on_fault = on_fault;
    reach->context = pilot;
    reach->is_sound = visit->is_sound;
    reach->has_worked = visit->has_worked;
    reach->score =
        visit->best.size && binary_decode(&reach->best, visit->best.data, visit->best.size, NULL);
    pilot->offered = pilot->lessons = 0;
    if (round == ROUND_GLANCE)
        glance(pilot);
    else if (round == ROUND_RELATE)
        relate_and_finish(pilot, seconds);
    else if (!visit->is_probed)
        reach_and_probe(pilot, visit, seconds);
    pilot->reached += reach->has_worked && !visit->has_worked && !pilot->function->macro;
    visit->has_worked = reach->has_worked;
    visit->is_sound = reach->is_sound;
    if (!reach->score || !binary_encode(&reach->best, &visit->best, NULL))
        visit->best.size = 0;
}

bool pilot_step(struct pilot *pilot, double seconds)
{
    struct learner *learner = pilot->learner;
    uint32_t count = learner->api->function_count;
    if (pilot->position >= total_steps(pilot) || learner->failed)
        return false;
    double start = clock_now();
    enum pilot_round round = pilot->position / count;
    pilot->function = pilot->order[pilot->position % count];
    pilot->seconds = seconds;
    experiment_open(&pilot->experiment, learner, seconds);
    if (rules_of(learner->rules, pilot->function)->is_target)
        take_step(pilot, round, seconds);
    experiment_close(&pilot->experiment);
    pilot->state.rounds[pilot->function->id] = (uint8_t)(round + 1);
    pilot->state.seconds += clock_now() - start;
    skip_done(pilot);
    return true;
}
