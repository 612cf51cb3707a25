#include "afl-mutator/oracles.h"

#include "afl-mutator/finds.h"
#include "base/hash.h"
#include "learn/oracles/ending.h"
#include "learn/oracles/silent.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/technique.h"

#define CHECK_SHARE 0.025
#define FAILURE_SHARE 0.03
#define AGAIN_SHARE 0.005 // For failures or for round trips, once all have had a fair turn.
#define TRIP_SHARE 0.025

enum {
    FAIR_TRIAL = 16, // Places of allocation, before a library counts as one that does not check.
    EARLY_TRIPS = 1024,
    LATER_STEPS = 8,
};

void oracles_close(struct oracles *oracles)
{
    prog_free(&oracles->prog);
    table_free(&oracles->places);
    pairs_free(&oracles->pairs);
}

static bool load(struct oracles *oracles, struct word program)
{
    return binary_decode(&oracles->prog, program.bytes, program.size, NULL) &&
           !prog_find_failure(&oracles->prog) &&
           refine_check(&oracles->prog, oracles->pairs.learner->rules, NULL);
}

static void try_failure(struct engine *engine, struct chance_to_fail chance, bool is_new)
{
    static const struct lineage lineage = {.names = {"failure"}, .count = 1};
    struct oracles *oracles = &engine->oracles;
    struct care *care = &oracles->care;
    if (chance.kind == FAILURE_ALLOCATION && care->handled + care->missed >= FAIR_TRIAL &&
        !failures_are_checked(*care))
        return;
    prog_copy(&engine->child, &oracles->prog);
    const struct shared_run *run = failures_try(engine->learning.learner, &engine->child, chance);
    if (is_new)
        failures_count(care, chance, run);
    bool has_crashed = run->outcome == OUTCOME_FAULT && run->fault.kind != FAULT_LEAK;
    if (run->outcome == OUTCOME_FAULT)
        learning_examine(&engine->learning, &engine->child, &run->fault);
    if (!has_crashed)
        finds_take(engine, &engine->child, &lineage, NULL);
}

// Each place fails once in each context. One more does too, since what there is to undo after a
// failure depends on all that came before it.
static void fail_places(struct engine *engine, uint64_t context)
{
    struct oracles *oracles = &engine->oracles;
    struct chances chances;
    double deadline = clock_now() + ENGINE_MOMENT;
    failures_list(engine->learning.learner, &oracles->prog, &chances);
    for (uint32_t i = 0; i < chances.count && clock_now() < deadline; i++) {
        uint32_t place = chances.items[i].place;
        uint64_t key = hash_number(place, context);
        if (table_get(&oracles->places, key))
            continue;
        bool is_new = !table_get(&oracles->places, place);
        table_put(&oracles->places, key, oracles);
        table_put(&oracles->places, place, oracles);
        try_failure(engine, chances.items[i], is_new);
    }
    if (!chances.count)
        return;
    struct chance_to_fail chance = chances.items[rng_below(&engine->rng, chances.count)];
    chance.number += rng_percent(&engine->rng, 50) ? rng_below(&engine->rng, LATER_STEPS) : 0;
    try_failure(engine, chance, false);
}

// A second call finds what the first has left, which it may have to replace.
static void fail_entry(struct engine *engine, const struct entry *entry)
{
    struct oracles *oracles = &engine->oracles;
    if (entry->is_slow || !load(oracles, entry->program))
        return;
    fail_places(engine, entry->function->hash);
    if (ending_repeat(&oracles->prog, engine->learning.learner->rules))
        fail_places(engine, ~entry->function->hash);
}

static void attend_failures(struct engine *engine)
{
    struct oracles *oracles = &engine->oracles;
    const struct schedule *schedule = &engine->schedule;
    while (schedule->count && share_is_open(&oracles->failing, oracles->now)) {
        double start = clock_now();
        bool is_first = oracles->failed < schedule->count;
        fail_entry(engine, schedule->list[is_first ? oracles->failed++
                                                   : rng_below(&engine->rng, schedule->count)]);
        share_pay(&oracles->failing, start, is_first ? FAILURE_SHARE : AGAIN_SHARE);
    }
}

static void try_trip(struct oracles *oracles, const struct entry *entry)
{
    struct doer *doer = pairs_of(&oracles->pairs, entry->function);
    if (!doer->count || !load(oracles, entry->program))
        return;
    if (!doer->tries)
        ARENA_PUSH(&oracles->pairs.arena, oracles->doers, oracles->doer_count, entry->function);
    pairs_try(&oracles->pairs, &oracles->prog);
}

// A function as plain as a setter has few entries and few turns, so its inputs are made here. Gives
// the share of the time that it deserves.
static double make_trip(struct engine *engine)
{
    struct oracles *oracles = &engine->oracles;
    uint32_t i = oracles->next_doer++ % oracles->doer_count;
    const struct function *function = oracles->doers[i];
    const struct doer *doer = pairs_of(&oracles->pairs, function);
    const struct entry *entry = schedule_partner(&engine->schedule, &engine->rng, function);
    struct mutator mutator = {engine->mutator.generator, .samples = &engine->samples,
                              .focus = FOCUS_VALUES};
    if (!doer->count)
        oracles->doers[i] = oracles->doers[--oracles->doer_count];
    else if (binary_decode(&engine->child, entry->program.bytes, entry->program.size, NULL) &&
             !entry->is_slow && refine(&mutator.generator) &&
             (entry->function == function ? mutate(&mutator) : mutate_aim(&mutator, function)) &&
             mutate_finish(&mutator) && prog_target(&engine->child)->function == function)
        pairs_try(&oracles->pairs, &engine->child);
    return doer->tries < EARLY_TRIPS ? TRIP_SHARE : AGAIN_SHARE;
}

static void attend_trips(struct engine *engine)
{
    struct oracles *oracles = &engine->oracles;
    const struct schedule *schedule = &engine->schedule;
    while (share_is_open(&oracles->tripping, oracles->now)) {
        double start = clock_now(), share = TRIP_SHARE;
        if (oracles->tripped < schedule->count)
            try_trip(oracles, schedule->list[oracles->tripped++]);
        else if (oracles->doer_count)
            share = make_trip(engine);
        else
            return;
        share_pay(&oracles->tripping, start, share);
    }
}

void oracles_attend(struct engine *engine)
{
    struct oracles *oracles = &engine->oracles;
    const struct schedule *schedule = &engine->schedule;
    if (!technique_is_on(TECHNIQUE_ORACLES))
        return;
    oracles->now = clock_now();
    while (oracles->checked < schedule->count && share_is_open(&oracles->checking, oracles->now)) {
        double start = clock_now();
        if (load(oracles, schedule->list[oracles->checked++]->program))
            silent_check(engine->learning.learner, &oracles->prog);
        share_pay(&oracles->checking, start, CHECK_SHARE);
    }
    attend_trips(engine);
    attend_failures(engine);
}
