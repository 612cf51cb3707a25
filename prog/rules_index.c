// Turns the list of rules into what generation and refinement look up: each function's and struct's
// own rules, the sorts of handle with the functions that make and use them, and weights.
#include "prog/hints.h"
#include "prog/names.h"
#include "prog/rules.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    GETTER_COST = 10,
};

static struct subject *subject_of(struct rules *rules, const struct rule *rule)
{
    if (rule->function)
        return &rules->functions[rule->function->id];
    return &rules->records[rule->record->id];
}

static struct usage *usage_at(struct subject *subject, const struct rule_path *path)
{
    if (path->depth != 1)
        return NULL;
    return path->steps[0] == STEP_RESULT ? &subject->result : &subject->usages[path->steps[0]];
}

const struct sort *rules_sort(const struct rules *rules, const struct type *type)
{
    const struct type *named = type->kind == TYPE_POINTER ? type->target : type;
    if (named->kind == TYPE_VOID)
        named = type_void_handle(type);
    else
        named = type_is_record(named) ? named->canon : NULL;
    return named ? rules->sorts[named->id] : NULL;
}

static struct sort *sort_of(struct rules *rules, const struct type *type)
{
    return (struct sort *)rules_sort(rules, type);
}

static struct sort *new_sort(struct rules *rules, const char *name, const struct type *type)
{
    struct sort sort = {.name = name, .type = type, .cost = NO_WAY};
    sort.is_opaque = !type_is_record(type) || !type->size;
    return arena_copy(&rules->index, &sort, sizeof sort);
}

static void make_sorts(struct rules *rules)
{
    for (uint32_t i = 0; i < rules->type_count; i++) {
        const struct type *type = rules->api->types[i];
        const struct type *handle = type_void_handle(type);
        if (type_is_record(type) && type == type->canon &&
            strcmp(type->name, "struct _IO_FILE") != 0)
            rules->sorts[i] = new_sort(rules, type->name, type);
        else if (handle && !rules->sorts[handle->id])
            rules->sorts[handle->id] = new_sort(rules, handle->name, type);
    }
}

static void make_subjects(struct rules *rules)
{
    const struct api *api = rules->api;
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        struct subject *subject = &rules->functions[i];
        subject->usages = arena_alloc(&rules->index, function->param_count * sizeof(struct usage));
        for (uint32_t j = 0; j < function->param_count; j++)
            subject->usages[j] =
                (struct usage){.name = function->params[j].name,
                               .owner = function->name,
                               .sort = rules_sort(rules, function->params[j].type)};
        subject->result = (struct usage){.name = "", .sort = rules_sort(rules, function->result)};
    }
    for (uint32_t i = 0; i < rules->type_count; i++) {
        const struct type *type = api->types[i];
        if (!type_is_record(type) || type != type->canon)
            continue;
        const struct member *fields = type->members->items;
        struct usage *usages = arena_alloc(&rules->index, type->members->count * sizeof *usages);
        for (uint32_t j = 0; j < type->members->count; j++)
            usages[j] = (struct usage){.name = fields[j].name,
                                       .owner = type->name,
                                       .sort = rules_sort(rules, fields[j].type)};
        rules->records[i].usages = usages;
    }
}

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

static enum rule_force force_against(const struct rule *rule, const struct rule *stronger)
{
    // An array that is sized by its integers cannot also give one of them its length.
    if (rule->is_guess && rule->kind == RULE_EQUAL && stronger->kind == RULE_ARRAY_LEN &&
        stronger->source > rule->source &&
        stronger->operands[stronger->operand_count - 1].kind == OPERAND_VALUE &&
        rule->function == stronger->function && rule->record == stronger->record &&
        rule_same_path(&rule->operands[0].path, &stronger->path))
        return FORCE_NONE;
    if (stronger->source <= rule->source || !rule_same_place(rule, stronger))
        return FORCE_FULL;
    if (rule->kind == RULE_CONTEXT && stronger->kind == RULE_CONTEXT)
        return rule->other == stronger->other ? FORCE_NONE : FORCE_FULL;
    if (rule_equal(rule, stronger))
        return FORCE_NONE;
    if (rule->kind == RULE_EQUAL && only_bounds(stronger))
        return FORCE_FULL;
    if (!(rule_forms[rule->kind].topics & rule_forms[stronger->kind].topics))
        return FORCE_FULL;
    if (stronger->kind != RULE_ANY || stronger->source == SOURCE_USER)
        return FORCE_NONE;
    // An experiment that found no need for a rule outweighs a guess, but not a declaration.
    if (!rule->is_guess)
        return FORCE_FULL;
    return rule->kind == RULE_EQUAL || rule->kind == RULE_ARRAY_LEN ? FORCE_HABIT : FORCE_NONE;
}

bool rules_overrule(const struct rules *rules, const struct rule *rule)
{
    for (uint32_t i = 0; i < rules->count; i++) {
        const struct rule *known = rules->items[i];
        if (known->function == rule->function && known->source >= rule->source &&
            (rule_equal(known, rule) || force_against(rule, known) != FORCE_FULL))
            return true;
    }
    return false;
}

// Pointers are settled before the lengths that measure them, and values before call order.
static unsigned stage_of(const struct rule *rule)
{
    if (rule->kind >= RULE_CONTEXT)
        return 4;
    if (rule->kind == RULE_ARRAY_LEN)
        return 2;
    bool measures = rule->kind == RULE_EQUAL || rule->kind == RULE_SIZE ||
                    (rule->kind == RULE_RANGE && rule->operands[1].kind != OPERAND_NUMBER);
    return measures ? 3 : rule->path.depth > 1;
}

static void note_usage(struct rules *rules, struct subject *subject, const struct rule *rule)
{
    struct usage *usage = usage_at(subject, &rule->path);
    if (usage)
        usage->kinds |= RULE_BIT(rule->kind);
    if (rule->path.depth == 2 && rule->path.steps[0] != STEP_RESULT &&
        rule_type_at(rule, &(struct rule_path){1, {rule->path.steps[0]}})->kind == TYPE_POINTER)
        subject->usages[rule->path.steps[0]].pointee_kinds |= RULE_BIT(rule->kind);
    if (usage && rule->kind == RULE_CAST) {
        usage->cast = rule->cast;
        usage->sort = rules_sort(rules, rule->cast);
    }
    struct usage *measured = NULL;
    if (rule->kind == RULE_EQUAL || rule->kind == RULE_SIZE)
        measured = usage_at(subject, &rule->operands[0].path);
    else if (rule->kind == RULE_RANGE && rule->operands[1].kind == OPERAND_LENGTH)
        measured = usage_at(subject, &rule->operands[1].path);
    else if (rule->kind == RULE_ARRAY_LEN && rule->operands[rule->operand_count - 1].kind)
        measured = usage;
    if (measured) {
        measured->is_measured = true;
        measured->is_exact |= !rule->is_guess;
    }
    struct sort *sort = rule->record && !rule->path.depth ? sort_of(rules, rule->record) : NULL;
    if (sort) {
        sort->is_opaque |= rule->kind == RULE_OPAQUE;
        sort->needs_init |= rule->kind == RULE_NEED_INIT || rule->kind == RULE_INIT_WITH;
        sort->is_pinned |= rule->kind == RULE_PINNED;
    }
}

static void settle_subject(struct rules *rules, struct subject *subject)
{
    const struct rule **all = subject->rules;
    uint32_t count = subject->rule_count;
    for (uint32_t i = 0; i < count; i++) {
        struct rule *rule = (struct rule *)all[i];
        for (uint32_t j = 0; j < count; j++) {
            enum rule_force force = force_against(rule, all[j]);
            rule->force = MAX_OF(rule->force, force);
        }
    }
    subject->rules = NULL;
    subject->rule_count = 0;
    for (unsigned stage = 0; stage <= 4; stage++) {
        for (uint32_t i = 0; i < count; i++) {
            if (stage_of(all[i]) != stage || all[i]->force == FORCE_NONE ||
                all[i]->kind == RULE_ANY)
                continue;
            ARENA_PUSH(&rules->index, subject->rules, subject->rule_count, all[i]);
            subject->kinds |= RULE_BIT(all[i]->kind);
            if (all[i]->force == FORCE_FULL)
                note_usage(rules, subject, all[i]);
        }
    }
}

static void settle_rules(struct rules *rules)
{
    for (uint32_t i = 0; i < rules->count; i++) {
        struct rule *rule = rules->items[i];
        rule->force = FORCE_FULL;
        if (!rule->function && !rule->record)
            continue;
        struct subject *subject = subject_of(rules, rule);
        ARENA_PUSH(&rules->index, subject->rules, subject->rule_count, rule);
    }
    for (uint32_t i = 0; i < rules->api->function_count; i++)
        settle_subject(rules, &rules->functions[i]);
    for (uint32_t i = 0; i < rules->type_count; i++)
        settle_subject(rules, &rules->records[i]);
}

static void mark_initialisers(struct rules *rules)
{
    for (uint32_t i = 0; i < rules->count; i++) {
        const struct rule *rule = rules->items[i];
        if (rule->kind == RULE_INIT_WITH && rule->force == FORCE_FULL)
            rules->functions[rule->other->id].usages[rule->operands[0].number].kinds |=
                RULE_BIT(RULE_INIT);
    }
}

static void apply_aliases(struct rules *rules)
{
    struct sort **aliases = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < rules->count; i++) {
        const struct rule *rule = rules->items[i];
        if (rule->kind != RULE_ALIAS)
            continue;
        uint32_t known = 0;
        while (known < count && strcmp(aliases[known]->name, rule->text) != 0)
            known++;
        if (known == count) {
            struct sort *sort = new_sort(rules, rule->text, rule_type_at(rule, &rule->path));
            ARENA_PUSH(&rules->index, aliases, count, sort);
        }
        usage_at(subject_of(rules, rule), &rule->path)->sort = aliases[known];
    }
}

// Whether a list of some kind names the function. With no such list, `otherwise`.
static bool is_listed(const struct rule *const *lists, uint32_t count, enum rule_kind kind,
                      const struct function *function, bool otherwise)
{
    for (uint32_t i = 0; i < count; i++) {
        if (lists[i]->kind == kind && fnmatch(lists[i]->text, function->name, 0) == 0)
            return true;
        otherwise &= lists[i]->kind != kind;
    }
    return otherwise;
}

static bool has_users_rule(const struct subject *subject)
{
    for (uint32_t i = 0; i < subject->rule_count; i++)
        if (subject->rules[i]->source == SOURCE_USER)
            return true;
    return false;
}

// A macro must be no way round what the user has said of the functions that it calls.
static bool evades_rules(const struct rules *rules, const struct rule *const *lists, uint32_t count,
                         const struct function *macro)
{
    for (uint32_t i = 0; i < macro->callee_count; i++) {
        const struct function *callee = api_function(rules->api, macro->callees[i]);
        if (callee &&
            (is_listed(lists, count, RULE_EXCLUDE, callee, false) ||
             (has_users_rule(rules_of(rules, callee)) && !has_users_rule(rules_of(rules, macro)))))
            return true;
    }
    return false;
}

static void weigh_functions(struct rules *rules)
{
    const struct rule **lists = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i]->kind >= RULE_INCLUDE)
            ARENA_PUSH(&rules->index, lists, count, rules->items[i]);
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        const struct function *function = rules->api->functions[i];
        struct subject *subject = &rules->functions[i];
        if (!is_listed(lists, count, RULE_INCLUDE, function, true) ||
            is_listed(lists, count, RULE_EXCLUDE, function, false) ||
            evades_rules(rules, lists, count, function))
            continue;
        subject->weight = USUAL_WEIGHT;
        if (is_listed(lists, count, RULE_KEY, function, false))
            subject->weight = USUAL_WEIGHT * 8;
        else if (function->noreturn || is_listed(lists, count, RULE_AVOID, function, false))
            subject->weight = 1;
        subject->is_target = is_listed(lists, count, RULE_TARGET, function, true);
        for (uint32_t j = 0; subject->is_target && j < subject->weight; j++)
            ARENA_PUSH(&rules->index, rules->targets, rules->target_count, function);
        if (hints_gives_size(function))
            ARENA_PUSH(&rules->index, rules->sizers, rules->sizer_count, function);
    }
}

static void add_producer(struct rules *rules, const struct sort *known,
                         const struct function *function, uint32_t step)
{
    struct sort *sort = (struct sort *)known;
    if (sort)
        ARENA_PUSH(&rules->index, sort->producers, sort->producer_count,
                   ((struct producer){function, step}));
}

static bool names_initialiser(const struct rules *rules, const struct sort *sort)
{
    for (uint32_t i = 0; i < rules->count; i++) {
        const struct rule *rule = rules->items[i];
        if ((rule->kind == RULE_INIT || rule->kind == RULE_INIT_WITH) &&
            rules_sort(rules, rule_type_at(rule, &rule->path)) == sort)
            return true;
    }
    return false;
}

static void link_argument(struct rules *rules, const struct function *function, uint32_t i)
{
    const struct type *type = function->params[i].type;
    struct usage *usage = &rules->functions[function->id].usages[i];
    struct sort *sort = (struct sort *)usage->sort;
    if (sort && sort->needs_init && !type->const_target && !names_initialiser(rules, sort) &&
        name_has(function->name, "*init setup start begin open create new"))
        usage->kinds |= RULE_BIT(RULE_INIT);
    if (sort && usage_has(usage, RULE_INIT))
        ARENA_PUSH(&rules->index, sort->initialisers, sort->initialiser_count,
                   ((struct producer){function, i}));
    else if (sort && (sort->needs_init || usage_has(usage, RULE_INIT_WITH)))
        usage->kinds |= RULE_BIT(RULE_NEED_INIT);
    if (!sort && type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER) {
        sort = sort_of(rules, type->target);
        if (!type->const_target && !usage->is_measured && !usage_takes_pointee(usage)) {
            add_producer(rules, sort, function, i);
            return;
        }
    }
    if (sort && (!sort->user_count || sort->users[sort->user_count - 1] != function))
        ARENA_PUSH(&rules->index, sort->users, sort->user_count, function);
}

static void link_function(struct rules *rules, const struct function *function)
{
    add_producer(rules, rules_of(rules, function)->result.sort, function, STEP_RESULT);
    for (uint32_t i = 0; i < function->param_count; i++)
        link_argument(rules, function, i);
}

// A named `void*` that nothing produces is only a buffer or a cookie after all.
static void drop_idle_handles(struct rules *rules)
{
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        for (uint32_t j = 0; j < rules->api->functions[i]->param_count; j++) {
            struct usage *usage = &rules->functions[i].usages[j];
            if (usage->sort && !usage->sort->producer_count && type_void_handle(usage->sort->type))
                usage->sort = NULL;
        }
    }
}

static uint32_t function_cost(const struct rules *rules, const struct function *function)
{
    uint32_t cost = 1;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct usage *usage = &rules->functions[function->id].usages[i];
        bool needs_handle = usage->sort && usage->sort->is_opaque && !usage_has(usage, RULE_NULL);
        // A function that gets one object out of another finds none more often than a constructor
        // fails.
        cost += needs_handle && usage->sort != rules->functions[function->id].result.sort
                    ? GETTER_COST
                    : 0;
        if (!needs_handle)
            cost += function->params[i].type->kind == TYPE_POINTER ? 3 : 1;
        else if (usage_has(usage, RULE_NON_NULL))
            cost += usage->sort->cost;
        else // It may do without, but is more likely to fail.
            cost += MIN_OF(usage->sort->cost, 64);
    }
    return MIN_OF(cost, NO_WAY);
}

static bool lower_cost(const struct sort *known, uint32_t cost)
{
    struct sort *sort = (struct sort *)known;
    if (!sort || sort->cost <= cost)
        return false;
    sort->cost = cost;
    return true;
}

static void find_costs(struct rules *rules)
{
    for (bool lowered = true; lowered;) {
        lowered = false;
        for (uint32_t i = 0; i < rules->api->function_count; i++)
            rules->functions[i].cost = function_cost(rules, rules->api->functions[i]);
        for (uint32_t i = 0; i < rules->api->function_count; i++)
            if (rules->functions[i].weight)
                lowered |= lower_cost(rules->functions[i].result.sort, rules->functions[i].cost);
        for (uint32_t i = 0; i < rules->type_count; i++) {
            const struct sort *sort = rules->sorts[i];
            for (uint32_t j = 0; sort && j < sort->producer_count; j++)
                lowered |= lower_cost(sort, rules_of(rules, sort->producers[j].function)->cost);
        }
    }
}

void rules_index(struct rules *rules)
{
    const struct api *api = rules->api;
    arena_clear(&rules->index);
    rules->type_count = api->type_count;
    rules->functions = arena_alloc(&rules->index, api->function_count * sizeof(struct subject));
    rules->records = arena_alloc(&rules->index, api->type_count * sizeof(struct subject));
    rules->sorts = arena_alloc(&rules->index, api->type_count * sizeof(struct sort *));
    rules->targets = rules->sizers = NULL;
    rules->target_count = rules->sizer_count = 0;
    make_sorts(rules);
    make_subjects(rules);
    settle_rules(rules);
    mark_initialisers(rules);
    apply_aliases(rules);
    weigh_functions(rules);
    for (uint32_t i = 0; i < api->function_count; i++)
        if (rules->functions[i].weight)
            link_function(rules, api->functions[i]);
    drop_idle_handles(rules);
    find_costs(rules);
}
