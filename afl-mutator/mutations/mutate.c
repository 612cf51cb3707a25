#include "afl-mutator/mutations/mutations.h"
#include "prog/generate/lifetime.h"
#include "prog/refine/refine.h"
#include "prog/technique.h"

enum {
    // Larger programs only get mutations that do not add calls.
    ROOMY_STATEMENTS = 250,
    DATA_MUTATIONS = 3,
    PLAIN_MUTATIONS = 6,
    VALUE_MUTATIONS = 10,
    COMPARE_MUTATION = 4,
    SLOW_COMPARE_PERCENT = 60,
    REVIEW_EVERY = 8192, // Programs.
    FORGET_EVERY = 16 * REVIEW_EVERY,
};

// The first DATA_MUTATIONS change no reference, the first PLAIN_MUTATIONS only numbers and bytes,
// and the first VALUE_MUTATIONS add no call.
const struct mutation mutations[] = {
    {"bytes", 3000, mutate_bytes},
    {"float", 400, mutate_float},
    {"element", 400, mutate_element},
    {"integer", 1800, mutate_integer},
    {"compare", 1000, mutate_compare},
    {"sample", 800, mutate_sample},
    {"resize", 400, mutate_resize},
    {"null", 60, mutate_null},
    {"remove", 250, mutate_remove},
    {"field", 600, mutate_field},
    {"argument", 700, mutate_argument},
    {"insert", 800, mutate_insert},
    {"append", 800, mutate_append},
    {"repeat", 150, mutate_repeat},
    {"loop", 200, mutate_loop},
    {"variadic", 300, mutate_variadic},
    {"size", 100, mutate_size},
    {"set_field", 400, mutate_set_field},
    {"setting", 900, mutate_setting},
    {"graft", 250, mutate_graft},
    {"splice", 300, mutate_splice},
    {"recall", 350, mutate_recall},
    // These two mark the program, and what they find is never a bug by itself.
    {"update", 1, mutate_update},
    {"forge", 1, mutate_forge},
};

const size_t mutation_count = COUNT_OF(mutations);

_Static_assert(COUNT_OF(mutations) <= MOST_MUTATIONS, "each mutation needs its takings");

// A weight follows its mutation's finds for each use, from a third to three times the table's.
static void review(struct takings *takings)
{
    double uses = 1, finds = 0;
    for (size_t i = 0; i < mutation_count; i++) {
        uses += takings->uses[i];
        finds += takings->finds[i];
    }
    for (size_t i = 0; i < mutation_count; i++) {
        double factor = (takings->finds[i] + 4) / (takings->uses[i] * finds / uses + 4);
        factor = technique_is_on(TECHNIQUE_DEPTH) ? factor : 1;
        takings->weights[i] =
            1 + (uint32_t)(mutations[i].weight * MIN_OF(MAX_OF(factor, 1. / 3), 3));
        takings->uses[i] >>= takings->programs % FORGET_EVERY == 0;
        takings->finds[i] >>= takings->programs % FORGET_EVERY == 0;
    }
}

static const struct mutation *pick_mutation(struct mutator *mutator)
{
    // A few blind changes would pass no check.
    if (mutator->is_slow && rng_percent(mutator->generator.rng, SLOW_COMPARE_PERCENT))
        return &mutations[COMPARE_MUTATION];
    size_t count = mutator->holds_calls                                 ? PLAIN_MUTATIONS
                   : mutator->generator.prog->count >= ROOMY_STATEMENTS ? VALUE_MUTATIONS
                                                                        : mutation_count;
    const uint32_t *weights = mutator->takings.weights;
    uint32_t total = 0, picked = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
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
        for (size_t j = 0; j < mutation_count; j++) {
            bool is_it = mutator->applied[i] == mutations[j].name;
            mutator->takings.finds[j] += is_it;
            plain += is_it && j < PLAIN_MUTATIONS;
        }
    }
    return plain == mutator->applied_count;
}

bool mutate(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    if (mutator->takings.programs++ % REVIEW_EVERY == 0)
        review(&mutator->takings);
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
        mutator->takings.uses[mutation - mutations]++;
        mutator->applied[mutator->applied_count++] = mutation->name;
        only_data &= mutation < mutations + DATA_MUTATIONS;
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

bool mutate_generate(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    const struct function *function = generate_target(generator);
    if (!function)
        return false;
    generator->may_forge = false;
    generate_program(generator, function);
    mutator->applied[0] = "generate";
    mutator->applied_count = 1;
    mutator->sample.taker = NULL;
    return refine(generator);
}
