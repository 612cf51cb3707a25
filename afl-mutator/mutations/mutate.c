#include "afl-mutator/mutations/mutations.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "prog/technique.h"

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

// A weight follows its mutation's finds for each use, from a third to three times the table's.
static void review(struct yields *yields)
{
    double uses = 1, finds = 0;
    for (size_t i = 0; i < MUTATION_KINDS; i++) {
        uses += yields->uses[i];
        finds += yields->finds[i];
    }
    for (size_t i = 0; i < MUTATION_KINDS; i++) {
        double factor = (yields->finds[i] + 4) / (yields->uses[i] * finds / uses + 4);
        factor = technique_is_on(TECHNIQUE_DEPTH) ? factor : 1;
        yields->weights[i] =
            1 + (uint32_t)(mutations[i].weight * MIN_OF(MAX_OF(factor, 1. / 3), 3));
        yields->uses[i] >>= yields->programs % FORGET_EVERY == 0;
        yields->finds[i] >>= yields->programs % FORGET_EVERY == 0;
    }
}

static const struct mutation *pick_mutation(struct mutator *mutator)
{
    // A few blind changes would pass no check.
    if (mutator->is_slow && rng_percent(mutator->generator.rng, SLOW_COMPARE_PERCENT))
        return &mutations[MUTATION_compare];
    enum mutation_reach most = mutator->holds_calls                                 ? CHANGES_VALUES
                               : mutator->generator.prog->count >= ROOMY_STATEMENTS ? ADDS_NO_CALL
                                                                                    : ADDS_CALLS;
    uint32_t weights[MUTATION_KINDS], total = 0, picked = 0;
    for (size_t i = 0; i < MUTATION_KINDS; i++)
        total += weights[i] = mutations[i].reach <= most ? mutator->yields.weights[i] : 0;
    for (uint32_t dice = rng_below(mutator->generator.rng, total); dice >= weights[picked];
         picked++)
        dice -= weights[picked];
    return &mutations[picked];
}

bool mutate_credit(struct mutator *mutator)
{
    if (mutator->sample.taker)
        samples_credit(&mutator->sample);
    unsigned plain = 0;
    for (unsigned i = 0; i < mutator->applied_count; i++) {
        for (size_t j = 0; j < MUTATION_KINDS; j++) {
            bool is_it = mutator->applied[i] == mutations[j].name;
            mutator->yields.finds[j] += is_it;
            plain += is_it && mutations[j].reach <= CHANGES_VALUES;
        }
    }
    return plain == mutator->applied_count;
}

bool mutate(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    if (mutator->yields.programs++ % REVIEW_EVERY == 0)
        review(&mutator->yields);
    unsigned wanted = 1;
    while (wanted < COUNT_OF(mutator->applied) && rng_percent(generator->rng, 30))
        wanted++;
    mutator->applied_count = 0;
    mutator->sample.taker = NULL;
    generator->may_forge = false;
    bool only_data = true;
    for (int tries = 0; tries < 24 && mutator->applied_count < wanted; tries++) {
        const struct mutation *mutation = pick_mutation(mutator);
        if (!mutation->apply(mutator))
            continue;
        mutator->yields.uses[mutation - mutations]++;
        mutator->applied[mutator->applied_count++] = mutation->name;
        only_data &= mutation->reach == CHANGES_DATA;
    }
    return mutator->applied_count > 0 &&
           (only_data ? refine_data_edit(generator) : refine(generator));
}

bool mutate_sweep(struct mutator *mutator, uint32_t *cursor)
{
    struct generator *generator = &mutator->generator;
    const struct api *api = generator->prog->api;
    lifetime_until(generator->prog, generator->rules, generator->prog->count);
    generator->may_forge = false;
    mutator->sample.taker = NULL;
    mutator->applied[0] = "sweep";
    mutator->applied_count = 1;
    while (*cursor < 2 * api->function_count) {
        const struct function *function = api->functions[*cursor % api->function_count];
        bool is_last = (*cursor)++ < api->function_count;
        if (!(is_last && mutator->ends_early) && add_call(generator, function, is_last))
            return refine(generator);
    }
    return false;
}

bool mutate_aim(struct mutator *mutator, const struct function *function)
{
    struct generator *generator = &mutator->generator;
    lifetime_until(generator->prog, generator->rules, generator->prog->count);
    generator->may_forge = false;
    if (!add_call(generator, function, true)) {
        generator->keeps_objects = true;
        append_call(generator, function);
        generator->keeps_objects = false;
    }
    if (!refine(generator))
        return false;
    if (rng_percent(generator->rng, 40))
        return mutate(mutator);
    mutator->sample.taker = NULL;
    mutator->applied[0] = "aim";
    mutator->applied_count = 1;
    return true;
}

bool mutate_generate(struct mutator *mutator, const struct function *function)
{
    struct generator *generator = &mutator->generator;
    function = function ? function : generate_target(generator);
    if (!function)
        return false;
    generator->may_forge = false;
    generate_program(generator, function);
    mutator->applied[0] = "generate";
    mutator->applied_count = 1;
    mutator->sample.taker = NULL;
    return refine(generator);
}
