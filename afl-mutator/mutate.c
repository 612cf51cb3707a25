#include "afl-mutator/mutations.h"
#include "prog/refine.h"

enum {
    // Larger programs only get mutations that do not add calls.
    ROOMY_STATEMENTS = 250,
    DATA_MUTATIONS = 3,
    VALUE_MUTATIONS = 10,
};

// The first DATA_MUTATIONS change no reference, and the first VALUE_MUTATIONS add no call.
const struct mutation mutations[] = {
    {"bytes", 3000, mutate_bytes},
    {"float", 400, mutate_float},
    {"element", 400, mutate_element},
    {"integer", 1800, mutate_integer},
    {"compare", 1000, mutate_compare},
    {"sample", 500, mutate_sample},
    {"resize", 400, mutate_resize},
    {"null", 60, mutate_null},
    {"remove", 250, mutate_remove},
    {"field", 600, mutate_field},
    {"argument", 700, mutate_argument},
    {"insert", 800, mutate_insert},
    {"append", 800, mutate_append},
    {"repeat", 150, mutate_repeat},
    {"set_field", 400, mutate_set_field},
    {"graft", 250, mutate_graft},
    {"splice", 300, mutate_splice},
    {"recall", 350, mutate_recall},
    // These two mark the program, and what they find is never a bug by itself.
    {"update", 1, mutate_update},
    {"forge", 1, mutate_forge},
};

const size_t mutation_count = COUNT_OF(mutations);

static const struct mutation *pick_mutation(struct rng *rng, size_t count)
{
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += mutations[i].weight;
    const struct mutation *mutation = mutations;
    for (uint32_t dice = rng_below(rng, total); dice >= mutation->weight; mutation++)
        dice -= mutation->weight;
    return mutation;
}

bool mutate(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    unsigned wanted = 1;
    while (wanted < COUNT_OF(mutator->applied) && rng_percent(generator->rng, 30))
        wanted++;
    mutator->applied_count = 0;
    mutator->sample.taker = NULL;
    generator->may_forge = false;
    bool only_data = true;
    for (int tries = 0; tries < 24 && mutator->applied_count < wanted; tries++) {
        bool roomy = generator->prog->count < ROOMY_STATEMENTS;
        const struct mutation *mutation =
            pick_mutation(generator->rng, roomy ? mutation_count : VALUE_MUTATIONS);
        if (!mutation->apply(mutator))
            continue;
        mutator->applied[mutator->applied_count++] = mutation->name;
        only_data &= mutation < mutations + DATA_MUTATIONS;
    }
    return mutator->applied_count > 0 &&
           (only_data ? refine_data_edit(generator) : refine(generator));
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
