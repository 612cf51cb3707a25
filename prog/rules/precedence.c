// Which rules set which others aside. docs/reference/rules.md says which wins.
#include "prog/rules/index.h"

// A length can keep such a rule and still be true, if its array is sized to suit.
static bool only_bounds(const struct rule *rule)
{
    bool is_numeric = rule->kind == RULE_CONSTANT
                          ? !rule->text
                          : rule->kind == RULE_RANGE && rule->operands[1].kind == OPERAND_NUMBER;
    // A constant that was learned is a version or a struct's size, and no length at all.
    return rule->kind == RULE_NON_ZERO ||
           (is_numeric && rule->source == SOURCE_USER && rule->operands[0].number <= 1 << 16 &&
            rule->operands[rule->operand_count - 1].number >= 0);
}

static bool is_sized_by_integer(const struct rule *rule)
{
    return rule->kind == RULE_ARRAY_LEN &&
           rule->operands[rule->operand_count - 1].kind == OPERAND_VALUE;
}

// A handle has no length. Nor can an array that is sized by its integers give one of them its own.
static bool has_no_length(const struct rule *rule)
{
    return rule->kind == RULE_ALIAS || is_sized_by_integer(rule);
}

static enum rule_force force_against(const struct rule *rule, const struct rule *stronger)
{
    if (rule->is_guess && rule->kind == RULE_EQUAL && has_no_length(stronger) &&
        stronger->source > rule->source && rule->function == stronger->function &&
        rule->record == stronger->record &&
        rule_same_path(&rule->operands[0].path, &stronger->path))
        return FORCE_NONE;
    if (stronger->source <= rule->source || !rule_same_place(rule, stronger))
        return FORCE_FULL;
    if (rule->kind == RULE_CONTEXT && stronger->kind == RULE_CONTEXT)
        return rule->other == stronger->other ? FORCE_NONE : FORCE_FULL;
    if (rule_equal(rule, stronger))
        return FORCE_NONE;
    if (rule->kind == RULE_ALIAS && rule->is_guess && stronger->source == SOURCE_USER &&
        (stronger->kind == RULE_ALIAS || rule_traits[stronger->kind].topics & TOPIC_CONTENT))
        return FORCE_NONE;
    if (rule->kind == RULE_EQUAL && only_bounds(stronger))
        return FORCE_FULL;
    if (!(rule_traits[rule->kind].topics & rule_traits[stronger->kind].topics))
        return FORCE_FULL;
    if (stronger->kind != RULE_ANY || stronger->source == SOURCE_USER)
        return FORCE_NONE;
    // An experiment that found no need for a rule outweighs a guess, but not a declaration.
    if (!rule->is_guess)
        return FORCE_FULL;
    return rule_has(rule, TRAIT_STAYS_HABIT) ? FORCE_HABIT : FORCE_NONE;
}

// What is left of `force` beside some other rules, which may be NULL.
static enum rule_force weaken(enum rule_force force, const struct rule *rule,
                              const struct rule_group *others)
{
    for (uint32_t i = 0; others && i < others->count; i++) {
        enum rule_force left = force_against(rule, others->items[i]);
        force = MAX_OF(force, left);
    }
    return force;
}

bool rules_overrule(const struct rules *rules, const struct rule *rule)
{
    return rules_find(rules, rule) ||
           weaken(FORCE_FULL, rule, rules_about(rules, rule->function, rule->record)) != FORCE_FULL;
}

// Whether two rules about one place set the same others aside, apart from those alike to them.
static bool have_same_effect(const struct rule *a, const struct rule *b)
{
    return a->kind == b->kind && a->source == b->source && only_bounds(a) == only_bounds(b) &&
           is_sized_by_integer(a) == is_sized_by_integer(b);
}

// Keeps for each place one rule of each effect, so that a rule is held against only a few.
static void add_leader(struct table *leaders, struct arena *arena, struct rule *rule)
{
    uint64_t key = rule_hash_path(&rule->path, 0);
    struct rule_group *group = table_obtain(leaders, key, arena, sizeof *group);
    for (uint32_t i = 0; i < group->count; i++)
        if (have_same_effect(group->items[i], rule))
            return;
    ARENA_PUSH(arena, group->items, group->count, rule);
}

static enum rule_force find_force(const struct rules *rules, const struct table *leaders,
                                  const struct rule *rule)
{
    enum rule_force force = weaken(FORCE_FULL, rule, rules_alike(rules, rule));
    force = weaken(force, rule, table_get(leaders, rule_hash_path(&rule->path, 0)));
    if (rule->kind == RULE_EQUAL)
        force = weaken(force, rule, table_get(leaders, rule_hash_path(&rule->operands[0].path, 0)));
    return force;
}

bool rules_can_loosen(const struct rule *rule)
{
    // Without its true sizes, strings and files, a program would only fault.
    bool is_sized = rule->kind == RULE_RANGE ? rule->operands[1].kind != OPERAND_NUMBER
                                             : rule_has(rule, TRAIT_SIZES);
    bool is_about_value =
        rule->kind == RULE_NON_NULL || rule_traits[rule->kind].topics & TOPIC_CONTENT;
    return rule->source == SOURCE_FAULT && rule->kind != RULE_ANY && is_about_value && !is_sized &&
           !rule_has(rule, TRAIT_FILE | TRAIT_UNRECORDED);
}

static void loosen(const struct rule_group *group)
{
    struct table places = {0};
    for (uint32_t i = 0; i < group->count; i++)
        if (group->items[i]->kind == RULE_LOOSE)
            table_put(&places, rule_hash_path(&group->items[i]->path, 0), &places);
    for (uint32_t i = 0; places.count && i < group->count; i++) {
        struct rule *rule = group->items[i];
        if (rules_can_loosen(rule) && table_get(&places, rule_hash_path(&rule->path, 0)))
            rule->force = MAX_OF(rule->force, FORCE_HABIT);
    }
    table_free(&places);
}

void rules_settle_force(const struct rules *rules, const struct rule_group *group)
{
    enum rule_source weakest = SOURCE_USER;
    for (uint32_t i = 0; i < group->count; i++)
        weakest = MIN_OF(weakest, group->items[i]->source);
    struct table leaders = {0};
    struct arena arena = {0};
    for (uint32_t i = 0; i < group->count; i++)
        if (group->items[i]->source > weakest)
            add_leader(&leaders, &arena, group->items[i]);
    for (uint32_t i = 0; i < group->count; i++)
        group->items[i]->force =
            leaders.count ? find_force(rules, &leaders, group->items[i]) : FORCE_FULL;
    loosen(group);
    table_free(&leaders);
    arena_free(&arena);
}
