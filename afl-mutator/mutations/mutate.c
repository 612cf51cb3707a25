#include "afl-mutator/mutations/mutations.h"
#include "api/lexicon.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"

enum {
    // Larger programs only get mutations that do not add calls.
    ROOMY_STATEMENTS = 250,
    SLOW_COMPARE_PERCENT = 60,
    REVIEW_EVERY = 8192, // Programs.
    FORGET_EVERY = 16 * REVIEW_EVERY,
};

const struct mutation mutations[MUTATION_KINDS] = {
#define MUTATION(name, weight, reach) {#name, weight, reach, mutate_##name},
#include "afl-mutator/mutations/mutations.def"
};

// Finds for each use, of the mutations that change only values or of the others.
static double usual_yield(const struct yields *yields, bool of_values)
{
    double uses = 1, finds = 0;
    for (size_t i = 0; i < MUTATION_KINDS; i++) {
        if ((mutations[i].reach <= CHANGES_VALUES) == of_values) {
            uses += yields->uses[i];
            finds += yields->finds[i];
        }
    }
    return finds / uses;
}

// A weight follows its mutation's finds for each use, from a third to three times the table's.
static void review(struct yields *yields)
{
    const double usual[] = {usual_yield(yields, false), usual_yield(yields, true)};
    for (size_t i = 0; i < MUTATION_KINDS; i++) {
        double expected = yields->uses[i] * usual[mutations[i].reach <= CHANGES_VALUES];
        double factor = (yields->finds[i] + 4) / (expected + 4);
        yields->weights[i] =
            1 + (uint32_t)(mutations[i].weight * MIN_OF(MAX_OF(factor, 1. / 3), 3));
        yields->uses[i] >>= yields->programs % FORGET_EVERY == 0;
        yields->finds[i] >>= yields->programs % FORGET_EVERY == 0;
    }
}

static bool is_in_focus(const struct mutator *mutator, size_t kind)
{
    enum mutation_reach reach = mutations[kind].reach;
    if (reach == ADDS_CALLS && mutator->generator.prog->count >= ROOMY_STATEMENTS)
        return false;
    switch (mutator->focus) {
    case FOCUS_ANY:
        return true;
    case FOCUS_ANY_VALUES:
        return reach <= CHANGES_VALUES;
    case FOCUS_CALLS:
        return reach > CHANGES_VALUES || (mutator->lineage.count && kind != MUTATION_compare);
    default:
        return (reach <= CHANGES_VALUES && kind != MUTATION_compare) ||
               (mutator->focus == FOCUS_ARGUMENTS &&
                (kind == MUTATION_resize || kind == MUTATION_field));
    }
}

static const struct mutation *pick_mutation(struct mutator *mutator)
{
    struct rng *rng = mutator->generator.rng;
    if (mutator->focus == FOCUS_TEXT && (!mutator->lineage.count || rng_percent(rng, 80)))
        return &mutations[MUTATION_phrase];
    // A few blind changes would pass no check of a slow call.
    if (mutator->focus == FOCUS_COMPARE
            ? !mutator->lineage.count || rng_percent(rng, 50)
            : mutator->is_slow && rng_percent(rng, SLOW_COMPARE_PERCENT))
        return &mutations[MUTATION_compare];
    uint32_t weights[MUTATION_KINDS], total = 0, picked = 0;
    for (size_t i = 0; i < MUTATION_KINDS; i++)
        total += weights[i] = is_in_focus(mutator, i) ? mutator->yields.weights[i] : 0;
    for (uint32_t dice = rng_below(rng, total); dice >= weights[picked]; picked++)
        dice -= weights[picked];
    return &mutations[picked];
}

void mutate_credit(struct mutator *mutator, const struct lineage *lineage)
{
    if (lineage->sample.taker)
        samples_credit(&lineage->sample);
    for (unsigned i = 0; i < lineage->count; i++)
        for (size_t j = 0; j < MUTATION_KINDS; j++)
            mutator->yields.finds[j] += lineage->names[i] == mutations[j].name;
}

// `name` is NULL if the table's mutations are to follow.
static void begin(struct mutator *mutator, const char *name)
{
    mutator->lineage = (struct lineage){.names = {name}, .count = name != NULL};
    mutator->reach = name ? ADDS_CALLS : CHANGES_DATA;
    mutator->generator.may_forge = false;
}

static bool apply_some(struct mutator *mutator)
{
    struct lineage *lineage = &mutator->lineage;
    if (mutator->yields.programs++ % REVIEW_EVERY == 0)
        review(&mutator->yields);
    unsigned wanted = lineage->count + 1;
    while (wanted < COUNT_OF(lineage->names) && rng_percent(mutator->generator.rng, 30))
        wanted++;
    for (int tries = 0; tries < 24 && lineage->count < wanted; tries++) {
        const struct mutation *mutation = pick_mutation(mutator);
        if (!mutation->apply(mutator))
            continue;
        mutator->yields.uses[mutation - mutations]++;
        lineage->names[lineage->count++] = mutation->name;
        mutator->reach = MAX_OF(mutator->reach, mutation->reach);
    }
    return lineage->count > 0;
}

bool mutate(struct mutator *mutator)
{
    begin(mutator, NULL);
    return apply_some(mutator);
}

bool mutate_finish(struct mutator *mutator)
{
    return (mutator->reach == CHANGES_DATA ? refine_data_edit : refine)(&mutator->generator);
}

bool mutate_sweep(struct mutator *mutator, uint32_t *cursor)
{
    struct generator *generator = &mutator->generator;
    const struct api *api = generator->prog->api;
    lifetime_until(generator->prog, generator->rules, generator->prog->count);
    begin(mutator, "sweep");
    bool follows_setter = name_means(prog_target(generator->prog)->function->name, MEANING_SETTER);
    while (*cursor < SWEEP_ROUNDS * api->function_count) {
        const struct function *function = api->functions[*cursor % api->function_count];
        uint32_t round = (*cursor)++ / api->function_count;
        bool is_last = round != 1;
        // What a setter has done shows in a worker, if that has the right arguments.
        if (round > 1 && !(follows_setter && name_means(function->name, MEANING_WORKER)))
            continue;
        if (!(is_last && mutator->ends_early) && add_call(generator, function, is_last))
            return true;
    }
    return false;
}

bool mutate_aim(struct mutator *mutator, const struct function *function)
{
    struct generator *generator = &mutator->generator;
    lifetime_until(generator->prog, generator->rules, generator->prog->count);
    begin(mutator, "aim");
    if (!add_call(generator, function, true)) {
        generator->keeps_objects = true;
        append_call(generator, function);
        generator->keeps_objects = false;
    }
    return rng_percent(generator->rng, 60) || (refine(generator) && apply_some(mutator));
}

bool mutate_generate(struct mutator *mutator, const struct function *function)
{
    struct generator *generator = &mutator->generator;
    function = function ? function : generate_target(generator);
    if (!function)
        return false;
    begin(mutator, "generate");
    generate_program(generator, function);
    return true;
}
