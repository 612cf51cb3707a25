#include "afl-mutator/context.h"

#include "api/lexicon.h"
#include "prog/generate/lifetime.h"

static bool is_made_by_library(const struct sort *sort)
{
    return sort && sort->producer_count + sort->initialiser_count > 0;
}

uint32_t context_of(struct prog *prog, const struct rules *rules)
{
    const struct stmt *call = prog_target(prog);
    const struct function *function = call->function;
    const struct usage *usages = rules_of(rules, function)->usages;
    bool is_followed = false;
    for (uint32_t i = 1; i < call->operand_count; i++) {
        if (!is_made_by_library(usages[i].sort) || usage_has(&usages[i], RULE_INIT))
            continue;
        if (!is_followed && !name_means(function->name, MEANING_WORKER))
            break;
        if (!is_followed)
            lifetime_until(prog, rules, call->index);
        is_followed = true;
        if (!stmt_object(call->operands[i])->life.maker)
            return prog->api->function_count + function->id;
    }
    return function->id;
}
