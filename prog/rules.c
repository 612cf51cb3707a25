// The set of rules.
#include "prog/rules.h"

#include "prog/hints.h"
#include "prog/wire.h"

#include <stdlib.h>

struct rules *rules_new(struct api *api)
{
    struct rules *rules = memory_alloc(sizeof *rules);
    rules->api = api;
    struct rule *hints = NULL;
    uint32_t count = 0;
    hints_collect(api, &rules->arena, &hints, &count);
    for (uint32_t i = 0; i < count; i++)
        ARENA_PUSH(&rules->arena, rules->items, rules->count, &hints[i]);
    rules_index(rules);
    return rules;
}

void rules_free(struct rules *rules)
{
    if (!rules)
        return;
    buffer_free(&rules->warnings);
    buffer_free(&rules->unread);
    arena_free(&rules->index);
    arena_free(&rules->arena);
    free(rules);
}

static const char *keep_text(struct rules *rules, const char *text)
{
    return text ? arena_format(&rules->arena, "%s", text) : NULL;
}

struct rule *rules_add(struct rules *rules, const struct rule *rule)
{
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i]->source >= rule->source && rule_equal(rules->items[i], rule))
            return rules->items[i];
    struct rule *copy = arena_copy(&rules->arena, rule, sizeof *rule);
    copy->text = keep_text(rules, rule->text);
    copy->evidence = keep_text(rules, rule->evidence);
    copy->witness = keep_text(rules, rule->witness);
    ARENA_PUSH(&rules->arena, rules->items, rules->count, copy);
    return copy;
}

void rules_remove(struct rules *rules, const struct rule *rule)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i] != rule)
            rules->items[kept++] = rules->items[i];
    rules->count = kept;
}

const struct subject *rules_of_record(const struct rules *rules, const struct type *type)
{
    return type_is_record(type) ? &rules->records[type->canon->id] : NULL;
}

bool rules_forbid_zero(const struct rules *rules, const struct type *type)
{
    const uint64_t kinds = RULE_BIT(RULE_CONSTANT) | RULE_BIT(RULE_NON_NULL) |
                           RULE_BIT(RULE_NON_ZERO) | RULE_BIT(RULE_RANGE) |
                           RULE_BIT(RULE_DESCRIPTOR);
    while (type->kind == TYPE_ARRAY && type->count)
        type = type->target;
    if (type->kind != TYPE_STRUCT)
        return false;
    bool forbids = rules_of_record(rules, type)->kinds & kinds;
    for (uint32_t i = 0; !forbids && i < type->members->count; i++)
        forbids = rules_forbid_zero(rules, type->members->items[i].type);
    return forbids;
}

bool rules_call_succeeded(const struct rules *rules, const struct function *function,
                          int64_t result)
{
    const struct subject *subject = rules_of(rules, function);
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        int64_t bound = rule->operands[0].number;
        const bool holds[TEST_KINDS] = {true, result == bound, result != bound, result < bound,
                                        result >= bound};
        if (rule->kind == RULE_SUCCESS && !holds[rule->variant])
            return false;
    }
    return true;
}

bool rules_is_depended_on(const struct rules *rules, const struct function *function)
{
    const struct subject *subject = rules_of(rules, function);
    bool makes = subject->result.sort || subject->kinds & RULE_BIT(RULE_INIT);
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct type *type = function->params[i].type;
        makes |= type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER;
    }
    return makes;
}
