#include "learn/oracles/failures.h"

#include "base/file.h"
#include "learn/oracles/ending.h"
#include "prog/body.h"
#include "prog/refine/refine.h"

#include <string.h>

enum {
    SURVEYED_SEEDS = 256,
    SURVEYED_PLACES = 96,
    PLACES_OF_SEED = 8,
    FEW_SLIPS = 3,
};

void failures_list(struct learner *learner, struct prog *prog, struct chances *chances)
{
    const struct stmt *call = prog_target(prog);
    chances->count = 0;
    if (!call || !stmt_is_tracked(call) || body_find(prog) || prog_find_failure(prog))
        return;
    prog->count = call->index + 1;
    const struct shared_run *run = learner_run(learner, prog, RUN_CHANCES, LEARNER_TIMEOUT_MS);
    chances->count = run->outcome == OUTCOME_DONE ? run->chance_count : 0;
    memcpy(chances->items, run->chances, chances->count * sizeof *chances->items);
}

const struct shared_run *failures_try(struct learner *learner, struct prog *prog,
                                      struct chance_to_fail chance)
{
    struct stmt *call = prog_target(prog);
    prog->count = call->index + 1;
    call->variant = (uint8_t)chance.kind;
    call->count = chance.number;
    const struct shared_run *run = learner_run(learner, prog, RUN_OBSERVE, LEARNER_TIMEOUT_MS);
    if (run->outcome != OUTCOME_DONE)
        return run;
    ending_release(prog, learner->rules, run);
    return learner_run(learner, prog, RUN_LEAKS, LEARNER_TIMEOUT_MS);
}

void failures_count(struct care *care, struct chance_to_fail chance, const struct shared_run *run)
{
    bool has_crashed = run->outcome == OUTCOME_FAULT && run->fault.kind != FAULT_LEAK;
    if (chance.kind == FAILURE_ALLOCATION)
        ++*(has_crashed ? &care->missed : &care->handled);
}

// A library that misses over a quarter has a habit, and a finding for each would bury all else.
bool failures_are_checked(struct care care)
{
    return care.missed <= MAX_OF(care.handled / 3, MIN_OF(care.handled, FEW_SLIPS));
}

static void survey_seed(struct learner *learner, struct prog *prog, struct table *places,
                        struct care *care)
{
    struct chances chances;
    failures_list(learner, prog, &chances);
    for (uint32_t i = 0, tried = 0; i < chances.count && tried < PLACES_OF_SEED; i++) {
        if (table_get(places, chances.items[i].place))
            continue;
        table_put(places, chances.items[i].place, places);
        failures_count(care, chances.items[i], failures_try(learner, prog, chances.items[i]));
        tried++;
    }
}

struct care failures_survey(struct learner *learner)
{
    if (learner->surveyed_care)
        return *learner->surveyed_care;
    struct care *care = learner->surveyed_care = arena_alloc(&learner->arena, sizeof *care);
    struct arena arena = {0};
    struct file_list seeds = {0};
    struct table places = {0};
    struct prog prog = {.api = learner->api};
    unsigned run_flags = learner->run_flags;
    learner->run_flags = 0;
    file_list(file_join(&arena, learner->dir, "seeds"), &arena, &seeds);
    size_t count = MIN_OF(seeds.count, SURVEYED_SEEDS);
    for (size_t i = 0; i < count && places.count < SURVEYED_PLACES; i++)
        if (prog_load(&prog, seeds.paths[i * seeds.count / count], NULL) &&
            refine_check(&prog, learner->rules, NULL))
            survey_seed(learner, &prog, &places, care);
    learner->run_flags = run_flags;
    prog_free(&prog);
    table_free(&places);
    arena_free(&arena);
    return *care;
}
