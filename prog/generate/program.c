// Chooses the calls of a new program: the tracked one, and others that may change what it does.
#include "prog/generate/generate.h"
#include "prog/generate/lifetime.h"

const struct function *generate_target(struct generator *generator)
{
    const struct rules *rules = generator->rules;
    return rules->target_count ? rules->targets[rng_below(generator->rng, rules->target_count)]
                               : NULL;
}

const struct function *generate_user(struct generator *generator, const struct sort *sort,
                                     const struct function **upcast)
{
    const struct sort *picked = sort;
    uint32_t total = sort->user_count;
    *upcast = NULL;
    for (uint32_t i = 0; i < sort->type->upcast_count; i++) {
        const struct subject *subject = rules_of(generator->rules, sort->type->upcasts[i]);
        if (subject->weight &&
            rng_takes(generator->rng, &total, subject->result.sort->user_count)) {
            *upcast = sort->type->upcasts[i];
            picked = subject->result.sort;
        }
    }
    return picked->users[rng_below(generator->rng, picked->user_count)];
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
    // The object behind a base has more users than that.
    struct stmt *behind = total ? stmt_origin(call->operands[argument]) : NULL;
    if (behind && behind->kind == STMT_CALL && behind->function->macro == MACRO_UPCAST) {
        call = behind;
        usages = rules_of(rules, call->function)->usages;
        total = usages[argument = 0].sort->user_count;
    }
    for (int tries = 0; !related && tries < 4; tries++) {
        // Any function may change global state that the call depends on.
        const struct sort *sort =
            total && rng_percent(generator->rng, 92) ? usages[argument].sort : NULL;
        const struct function *upcast = NULL;
        const struct function *function =
            sort ? generate_user(generator, sort, &upcast) : pick_any(generator);
        const struct subject *subject = rules_of(rules, function);
        if (subject->kinds & RULE_BIT(RULE_RELEASE) ||
            subject->weight <= rng_below(generator->rng, USUAL_WEIGHT))
            continue;
        struct stmt *object = sort ? call->operands[argument] : NULL;
        if (upcast && (object = generate_call_on(generator, upcast, object, sort)))
            sort = rules_of(rules, upcast)->result.sort;
        related = object ? generate_call_on(generator, function, object, sort)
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
