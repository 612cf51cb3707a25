// What the rules about one function or struct come to together for its lengths and arrays.
#include "prog/rules/index.h"

// The seeds of a place's two keys.
enum {
    ANY_BOUND,
    STRONGEST_LENGTH,
};

static const bool *find_settled(struct arena *arena, const struct subject *subject)
{
    bool *is_settled = arena_alloc(arena, subject->rule_count * sizeof *is_settled);
    if (!(subject->kinds & RULE_BIT(RULE_EQUAL)))
        return is_settled;
    struct table places = {0};
    for (uint32_t i = 0; i < subject->rule_count; i++)
        if (rule_has(subject->rules[i], TRAIT_BOUNDS))
            table_put(&places, rule_hash_path(&subject->rules[i]->path, ANY_BOUND), &places);
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind != RULE_EQUAL)
            continue;
        uint64_t key = rule_hash_path(&rule->path, STRONGEST_LENGTH);
        const struct rule *earlier = table_get(&places, key);
        bool yields = earlier && earlier->force <= rule->force;
        if (!yields)
            table_put(&places, key, (void *)rule);
        is_settled[i] = yields || table_get(&places, rule_hash_path(&rule->path, ANY_BOUND));
    }
    table_free(&places);
    return is_settled;
}

static void add_demand(struct room_demand *demand, const struct rule *rule)
{
    struct extent *extent = &demand->extents[rule->path.depth - 1];
    if (rule->operand_count > 1 || rule->operands[0].kind != OPERAND_NUMBER) {
        demand->is_by_integers = true;
    } else if (rule->other || !extent->function) {
        *extent = (struct extent){rule->other, (uint32_t)rule->operands[0].number};
        demand->is_by_call |= rule->other != NULL;
    }
}

static const struct room_demand *find_rooms(struct arena *arena, const struct subject *subject)
{
    const struct function *function = NULL;
    for (uint32_t i = 0; i < subject->rule_count; i++)
        if (rule_sizes_argument(subject->rules[i]) && subject->rules[i]->other)
            function = subject->rules[i]->function;
    if (!function)
        return NULL;
    struct room_demand *rooms = arena_alloc(arena, function->param_count * sizeof *rooms);
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        uint32_t measured = rule->operands[0].path.steps[0];
        if (subject->is_settled[i] && measured < function->param_count)
            rooms[measured].is_by_integers = true;
        else if (rule_sizes_argument(rule))
            add_demand(&rooms[rule->path.steps[0]], rule);
    }
    return rooms;
}

void rules_settle_lengths(struct rules *rules, struct subject *subject)
{
    subject->is_settled = find_settled(&rules->index, subject);
    subject->rooms = find_rooms(&rules->index, subject);
}
