// Chooses the calls of a new program: the tracked one, and others that may change what it does.
#include "prog/generate/generate.h"

const struct function *generate_target(struct generator *generator)
{
    const struct rules *rules = generator->rules;
    return rules->target_count ? rules->targets[rng_below(generator->rng, rules->target_count)]
                               : NULL;
}

// A call that the rules recommend before this one.
static struct stmt *generate_context(struct generator *generator, struct stmt *call)
{
    const struct subject *subject = rules_of(generator->rules, call->function);
    const struct rule *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind == RULE_CONTEXT && rule->variant == CONTEXT_PREFER &&
            rng_takes(generator->rng, &total, rules_of(generator->rules, rule->other)->weight))
            picked = rule;
    }
    if (!picked || !picked->path.depth)
        return picked ? generate_call(generator, picked->other, 0, NULL) : NULL;
    uint32_t argument = picked->path.steps[0];
    return generate_call_on(generator, picked->other, call->operands[argument],
                            subject->usages[argument].sort);
}

// Most likely one that can only act on global state: it takes something, and no object.
static const struct function *pick_any(struct generator *generator)
{
    const struct api *api = generator->rules->api;
    const struct function *function = NULL;
    for (int tries = 0; tries < 4; tries++) {
        function = api->functions[rng_below(generator->rng, api->function_count)];
        const struct subject *subject = rules_of(generator->rules, function);
        if (function->param_count && !subject->usages[0].sort && !subject->result.sort)
            break;
    }
    return function;
}

struct stmt *generate_related(struct generator *generator, struct stmt *call)
{
    const struct rules *rules = generator->rules;
    const struct usage *usages = rules_of(rules, call->function)->usages;
    generator->at = call->index;
    struct stmt *related =
        rng_percent(generator->rng, 40) ? generate_context(generator, call) : NULL;
    uint32_t argument = 0;
    uint32_t total = 0;
    for (uint32_t i = 0; i < call->operand_count; i++)
        if (rng_takes(generator->rng, &total, usages[i].sort && usages[i].sort->user_count))
            argument = i;
    for (int tries = 0; !related && tries < 4; tries++) {
        // Any function may change global state that the call depends on.
        const struct sort *sort =
            total && rng_percent(generator->rng, 92) ? usages[argument].sort : NULL;
        const struct function *function =
            sort ? sort->users[rng_below(generator->rng, sort->user_count)] : pick_any(generator);
        const struct subject *subject = rules_of(rules, function);
        if (subject->kinds & RULE_BIT(RULE_RELEASE) ||
            subject->weight <= rng_below(generator->rng, USUAL_WEIGHT))
            continue;
        related = sort ? generate_call_on(generator, function, call->operands[argument], sort)
                       : generate_call(generator, function, 0, NULL);
    }
    return related;
}

void generate_program(struct generator *generator, const struct function *function)
{
    prog_clear(generator->prog);
    generator->at = 0;
    generator->kin = NULL;
    struct stmt *call = generate_call(generator, function, 0, NULL);
    call->flags = STMT_TRACKED;
    while (!generator->tame && rng_percent(generator->rng, 35))
        generate_related(generator, call);
}
