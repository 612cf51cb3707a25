// Takes the rules out of a copy one by one, and puts back each without which a call can be made.
#include "campaign/why/contradiction.h"

#include "base/clock.h"
#include "prog/refine/refine.h"

// For a whole inquiry. Each rule that is taken out may have all the others indexed anew.
#define ALL_SECONDS 5.0

enum {
    TRIES = 6,
};

static bool can_call(struct inquiry *inquiry, struct rules *rules, const struct function *function)
{
    struct generator generator = inquiry_generator(inquiry);
    generator.rules = rules;
    inquiry_index_rules(rules);
    for (int i = 0; i < TRIES; i++) {
        generator.tame = i % 2 == 0;
        generate_program(&generator, function);
        if (refine(&generator) && refine_check(&inquiry->prog, rules, NULL))
            return true;
    }
    return false;
}

static void add_suspects(struct arena *arena, struct rule_group *suspects,
                         const struct rule_group *group)
{
    for (uint32_t i = 0; group && i < group->count; i++)
        ARENA_PUSH(arena, suspects->items, suspects->count, group->items[i]);
}

static struct rule_group list_suspects(struct inquiry *inquiry, const struct function *function)
{
    struct rule_group suspects = {0};
    const struct usage *usages = rules_of(inquiry->rules, function)->usages;
    for (uint32_t i = 0; i < function->param_count; i++) {
        bool is_new = usages[i].sort && type_is_record(usages[i].sort->type);
        for (uint32_t j = 0; j < i; j++)
            is_new &= usages[j].sort != usages[i].sort;
        if (is_new)
            add_suspects(inquiry->arena, &suspects,
                         rules_about(inquiry->rules, NULL, usages[i].sort->type->canon));
    }
    add_suspects(inquiry->arena, &suspects, rules_about(inquiry->rules, function, NULL));
    return suspects;
}

// False if the time ran out.
static bool find_core(struct inquiry *inquiry, const struct function *function, double deadline,
                      struct rule_group *core)
{
    struct rule_group suspects = list_suspects(inquiry, function);
    struct rules *copy = inquiry_copy_rules(inquiry);
    uint32_t tried = 0;
    for (; tried < suspects.count && clock_now() < deadline; tried++) {
        struct rule *rule = suspects.items[tried];
        const struct rule *twin = rule->force == FORCE_FULL ? rules_find(copy, rule) : NULL;
        if (!twin)
            continue;
        rules_remove(copy, twin);
        if (can_call(inquiry, copy, function)) {
            rules_add(copy, rule);
            ARENA_PUSH(inquiry->arena, core->items, core->count, rule);
        }
    }
    rules_free(copy);
    return tried == suspects.count;
}

const struct rule_group *contradiction_find(struct inquiry *inquiry,
                                            const struct function *function)
{
    struct study *study = &inquiry->studies[function->id];
    double start = clock_now(), left = ALL_SECONDS - inquiry->contradiction_seconds;
    if (!study->knows_contradiction && left > 0) {
        study->knows_contradiction =
            find_core(inquiry, function, start + left, &study->contradiction);
        inquiry->contradiction_seconds += clock_now() - start;
    }
    return study->knows_contradiction ? &study->contradiction : NULL;
}
