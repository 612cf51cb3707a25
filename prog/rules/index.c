// Turns the list of rules into what generation and refinement look up: each function's and struct's
// own rules, the sorts of handle, and weights. The learner changes one rule at a time, and tries
// many, so after a few changes only the entries that they bear on are made again.
#include "prog/rules/index.h"
#include "base/hash.h"
#include "prog/rules/hints.h"
#include "prog/rules/ordered.h"

#include <string.h>

static struct usage *usage_at(struct subject *subject, const struct rule_path *path)
{
    if (path->depth != 1)
        return NULL;
    return path->steps[0] == STEP_RESULT ? &subject->result : &subject->usages[path->steps[0]];
}

static struct sort *sort_of(struct rules *rules, const struct type *type)
{
    return (struct sort *)rules_sort(rules, type);
}

static bool is_always_opaque(const struct type *type)
{
    return !type_is_record(type) || !type->size;
}

static struct sort *new_sort(struct rules *rules, const char *name, const struct type *type)
{
    struct sort sort = {
        .name = name, .type = type, .is_opaque = is_always_opaque(type), .cost = NO_WAY};
    sort.is_idle = rules_sort_is_idle(&sort);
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

// Pointers are settled before the lengths that measure them, and values before call order.
static unsigned stage_of(const struct rule *rule)
{
    if (rule_kind_is_line(rule->kind))
        return 4;
    if (rule->kind == RULE_ARRAY_LEN)
        return 2;
    bool measures = rule_has(rule, TRAIT_MEASURES) ||
                    (rule->kind == RULE_RANGE && rule->operands[1].kind != OPERAND_NUMBER);
    return measures ? 3 : rule->path.depth > 1;
}

static void note_usage(struct rules *rules, struct subject *subject, const struct rule *rule)
{
    struct usage *usage = usage_at(subject, &rule->path);
    if (rule->path.depth == 1)
        usage->kinds |= RULE_BIT(rule->kind);
    if (rule->path.depth == 2 && rule->path.steps[0] != STEP_RESULT &&
        rule_type_at(rule, &(struct rule_path){1, {rule->path.steps[0]}})->kind == TYPE_POINTER)
        subject->usages[rule->path.steps[0]].pointee_kinds |= RULE_BIT(rule->kind);
    if (rule->path.depth == 1 && rule->kind == RULE_CAST) {
        usage->cast = rule->cast;
        usage->sort = rules_sort(rules, rule->cast);
    }
    // A table is the caller's to make, even of structs that the library also hands out.
    if (rule->path.depth == 1 && rule->kind == RULE_TERMINATED)
        usage->sort = NULL;
    struct usage *measured = NULL;
    if (rule_has(rule, TRAIT_MEASURES))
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

static void apply_rules(struct rules *rules, struct subject *subject,
                        const struct rule_group *group)
{
    subject->rules = arena_alloc(&rules->index, group->count * sizeof(struct rule *));
    subject->rule_count = 0;
    subject->kinds = 0;
    rules->outdated += 1 + group->count;
    for (unsigned stage = 0; stage <= 4; stage++) {
        for (uint32_t i = 0; i < group->count; i++) {
            const struct rule *rule = group->items[i];
            if (stage_of(rule) != stage || rule->force == FORCE_NONE || rule->kind == RULE_ANY)
                continue;
            subject->rules[subject->rule_count++] = rule;
            subject->kinds |= RULE_BIT(rule->kind);
            subject->has_users_rule |= rule->source == SOURCE_USER;
            if (rule->force == FORCE_FULL)
                note_usage(rules, subject, rule);
        }
    }
    rules_settle_lengths(rules, subject);
}

static void describe_record(struct rules *rules, const struct type *type)
{
    struct subject *subject = &rules->records[type->id];
    const struct member *fields = type->members->items;
    if (!subject->usages)
        subject->usages = arena_alloc(&rules->index, type->members->count * sizeof(struct usage));
    for (uint32_t i = 0; i < type->members->count; i++)
        subject->usages[i] = (struct usage){
            .name = fields[i].name, .owner = type->name, .sort = rules_sort(rules, fields[i].type)};
    struct sort *sort = sort_of(rules, type);
    if (sort) {
        sort->is_opaque = is_always_opaque(type);
        sort->needs_init = sort->is_pinned = false;
    }
    apply_rules(rules, subject, rules_about(rules, NULL, type));
}

static struct sort *alias_sort(const struct rules *rules, const struct rule *rule)
{
    return table_get(&rules->aliases, hash_text(rule->text, 0));
}

static void apply_alias(struct rules *rules, struct subject *subject, const struct rule *alias)
{
    if (alias->path.depth == 1)
        usage_at(subject, &alias->path)->sort = alias_sort(rules, alias);
    else
        subject->usages[alias->path.steps[0]].pointee_sort = alias_sort(rules, alias);
}

static void describe_function(struct rules *rules, const struct function *function)
{
    struct subject *subject = &rules->functions[function->id];
    if (!subject->usages)
        subject->usages = arena_alloc(&rules->index, function->param_count * sizeof(struct usage));
    for (uint32_t i = 0; i < function->param_count; i++)
        subject->usages[i] = (struct usage){.name = function->params[i].name,
                                            .owner = function->name,
                                            .sort = rules_sort(rules, function->params[i].type)};
    subject->result = (struct usage){.name = "", .sort = rules_sort(rules, function->result)};
    const struct rule_group *own = rules_about(rules, function, NULL);
    apply_rules(rules, subject, own);
    for (uint32_t i = 0; i < own->count; i++)
        if (own->items[i]->kind == RULE_ALIAS && own->items[i]->force == FORCE_FULL)
            apply_alias(rules, subject, own->items[i]);
    const struct rule_group *naming = rules_naming(rules, function);
    for (uint32_t i = 0; i < naming->count; i++) {
        const struct rule *rule = naming->items[i];
        if (rule->kind == RULE_INIT_WITH && rule->force == FORCE_FULL)
            subject->usages[rule->operands[0].number].kinds |= RULE_BIT(RULE_INIT);
    }
}

// The sort that a rule names an initialiser for, or NULL.
static struct sort *initialised_by(struct rules *rules, const struct rule *rule)
{
    bool names_one = rule->kind == RULE_INIT || rule->kind == RULE_INIT_WITH;
    return names_one ? sort_of(rules, rule_type_at(rule, &rule->path)) : NULL;
}

static bool is_list(const struct rule *rule)
{
    return rule_traits[rule->kind].syntax == LINE_LIST;
}

// Notes what a rule says beyond its own subject, whatever its force.
static void tally(struct rules *rules, struct rule_change change)
{
    const struct rule *rule = change.rule;
    struct sort *initialised = initialised_by(rules, rule);
    rules->has_views |= rule->kind == RULE_VIEW;
    if (initialised)
        initialised->init_rules += change.sign;
    if (rule->kind == RULE_ALIAS && !alias_sort(rules, rule))
        table_put(&rules->aliases, hash_text(rule->text, 0),
                  new_sort(rules, rule->text, rule_type_at(rule, &rule->path)));
    if (!is_list(rule))
        return;
    struct api_search search = api_search(rules->api, rule->text);
    for (const struct function *function; (function = api_next_match(&search));)
        rules->functions[function->id].listings[RULE_LIST(rule->kind)] += change.sign;
}

static bool is_listed(const struct subject *subject, enum rule_kind kind)
{
    return subject->listings[RULE_LIST(kind)] > 0;
}

// A macro must be no way round what the user has said of the functions that it calls.
static bool evades_rules(const struct rules *rules, const struct function *macro)
{
    for (uint32_t i = 0; i < macro->callee_count; i++) {
        const struct function *callee = api_function(rules->api, macro->callees[i]);
        const struct subject *subject = callee ? rules_of(rules, callee) : NULL;
        if (subject && (is_listed(subject, RULE_EXCLUDE) ||
                        (subject->has_users_rule && !rules_of(rules, macro)->has_users_rule)))
            return true;
    }
    return false;
}

static void wish_for_private(struct rules *rules, const struct rule *rule)
{
    if (rule->source == SOURCE_HEADER || rule->kind == RULE_EXCLUDE || rule->kind == RULE_AVOID)
        return;
    if (rule->other)
        rules->functions[rule->other->id].is_withheld = false;
    if (!is_list(rule) || !api_asks_for_private(rules->api, rule->text))
        return;
    struct api_search search = api_search(rules->api, rule->text);
    for (const struct function *function; (function = api_next_match(&search));)
        rules->functions[function->id].is_withheld = false;
}

// For a function that may be called.
static void weigh(struct rules *rules, const struct function *function)
{
    struct subject *subject = &rules->functions[function->id];
    subject->weight = USUAL_WEIGHT;
    if (is_listed(subject, RULE_KEY))
        subject->weight = USUAL_WEIGHT * 8;
    else if (function->noreturn || is_listed(subject, RULE_AVOID))
        subject->weight = 1;
    ORDERED_REMOVE(rules->targets, rules->target_count, function);
    for (uint32_t i = 0; subject->is_target && i < subject->weight; i++)
        ORDERED_INSERT(&rules->index, rules->targets, rules->target_count, rules->target_room,
                       function, function);
}

// A private function, or the reader of a field that no rule gives as a handle.
static bool is_not_for_applications(const struct rules *rules, const struct function *function)
{
    if (!function_field(function))
        return function->privacy;
    const struct subject *holder = rules_of_record(rules, function->params[0].type->target);
    return !usage_has(&holder->usages[function->field], RULE_HANDLE);
}

static void admit_functions(struct rules *rules)
{
    uint64_t kinds = 0;
    for (uint32_t i = 0; i < rules->api->function_count; i++)
        rules->functions[i].is_withheld = is_not_for_applications(rules, rules->api->functions[i]);
    for (uint32_t i = 0; i < rules->count; i++) {
        kinds |= RULE_BIT(rules->items[i]->kind);
        wish_for_private(rules, rules->items[i]);
    }
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        const struct function *function = rules->api->functions[i];
        struct subject *subject = &rules->functions[i];
        bool supplies = function_only_serves(function);
        if ((kinds & RULE_BIT(RULE_INCLUDE) && !supplies && !is_listed(subject, RULE_INCLUDE)) ||
            is_listed(subject, RULE_EXCLUDE) || evades_rules(rules, function)) {
            subject->is_withheld = false;
            continue;
        }
        if (subject->is_withheld)
            continue;
        subject->is_target =
            !supplies && (!(kinds & RULE_BIT(RULE_TARGET)) || is_listed(subject, RULE_TARGET));
        weigh(rules, function);
        if (hints_gives_size(function))
            ARENA_PUSH(&rules->index, rules->sizers, rules->sizer_count, function);
    }
}

// The sorts whose lists have changed.
struct update {
    struct rules *rules;
    struct arena arena;
    struct sort_list sorts;
};

static void note_products(struct update *update, const struct subject *subject)
{
    for (uint32_t i = 0; i < subject->link_count; i++)
        if (subject->links[i].is_product)
            ARENA_PUSH(&update->arena, update->sorts.items, update->sorts.count,
                       subject->links[i].sort);
}

static void finish_function(struct rules *rules, const struct function *function)
{
    struct subject *subject = &rules->functions[function->id];
    bool stores_handle = false;
    for (uint32_t i = 0; i < function->param_count; i++) {
        if (subject->usages[i].sort && subject->usages[i].sort->is_idle)
            subject->usages[i].sort = NULL;
        stores_handle |= subject->usages[i].pointee_sort != NULL;
    }
    subject->opens =
        hints_opens(function) && subject->usages[0].sort && !stores_handle && !subject->result.sort;
    subject->cost = rules_function_cost(rules, function);
}

static void start_anew(struct rules *rules)
{
    const struct api *api = rules->api;
    arena_clear(&rules->index);
    table_free(&rules->aliases);
    rules->type_count = api->type_count;
    rules->functions = arena_alloc(&rules->index, api->function_count * sizeof(struct subject));
    rules->records = arena_alloc(&rules->index, api->type_count * sizeof(struct subject));
    rules->sorts = arena_alloc(&rules->index, api->type_count * sizeof(struct sort *));
    rules->targets = rules->sizers = NULL;
    rules->target_count = rules->target_room = rules->sizer_count = 0;
    make_sorts(rules);
}

static void describe_all(struct rules *rules)
{
    const struct api *api = rules->api;
    for (uint32_t i = 0; i < rules->count; i++)
        tally(rules, (struct rule_change){rules->items[i], 1});
    for (uint32_t i = 0; i < rules->type_count; i++) {
        const struct type *type = api->types[i];
        if (type_is_record(type) && type == type->canon) {
            rules_settle_force(rules, rules_about(rules, NULL, type));
            describe_record(rules, type);
        }
    }
    for (uint32_t i = 0; i < api->function_count; i++)
        rules_settle_force(rules, rules_about(rules, api->functions[i], NULL));
    for (uint32_t i = 0; i < api->function_count; i++)
        describe_function(rules, api->functions[i]);
}

static void index_all(struct update *update)
{
    struct rules *rules = update->rules;
    const struct api *api = rules->api;
    start_anew(rules);
    describe_all(rules);
    admit_functions(rules);
    update->sorts = (struct sort_list){0};
    for (uint32_t i = 0; i < api->function_count; i++) {
        rules_link(rules, api->functions[i]);
        note_products(update, &rules->functions[i]);
    }
    for (size_t i = 0; i < update->sorts.count; i++)
        update->sorts.items[i]->is_idle = false;
    for (uint32_t i = 0; i < api->function_count; i++)
        finish_function(rules, api->functions[i]);
    rules->outdated = 0;
}

static void renew_function(struct update *update, const struct function *function)
{
    struct rules *rules = update->rules;
    note_products(update, rules_of(rules, function));
    rules_unlink(rules, function);
    describe_function(rules, function);
    rules_link(rules, function);
    finish_function(rules, function);
    note_products(update, rules_of(rules, function));
}

static void renew_users(struct update *update, const struct sort *sort)
{
    uint32_t count = sort ? sort->user_count : 0;
    const struct function **users =
        arena_copy(&update->arena, sort ? sort->users : NULL, count * sizeof(struct function *));
    for (uint32_t i = 0; i < count; i++)
        renew_function(update, users[i]);
}

static void renew_listed(struct rules *rules, const struct rule *list)
{
    struct api_search search = api_search(rules->api, list->text);
    for (const struct function *function; (function = api_next_match(&search));)
        if (rules_of(rules, function)->weight)
            weigh(rules, function);
}

static void renew_subject(struct update *update, const struct rule *rule)
{
    struct rules *rules = update->rules;
    if (rule->function)
        renew_function(update, rule->function);
    else
        describe_record(rules, rule->record);
    const struct sort *initialised = initialised_by(rules, rule);
    if (rule->record && !rule->path.depth)
        renew_users(update, rules_sort(rules, rule->record));
    else if (initialised && initialised->needs_init)
        renew_users(update, initialised);
    if (rule->kind == RULE_INIT_WITH)
        renew_function(update, rule->other);
    // It may have set aside a weaker rule's initialiser.
    const struct rule_group *own = rules_about(rules, rule->function, rule->record);
    for (uint32_t i = 0; i < own->count; i++)
        if (own->items[i]->kind == RULE_INIT_WITH && own->items[i]->source < rule->source)
            renew_function(update, own->items[i]->other);
}

// The others may change which functions can be called at all, or what an alias stands for.
static bool is_local(const struct rules *rules, struct rule_change change)
{
    const struct rule *rule = change.rule;
    return rule->source != SOURCE_USER && rule->kind != RULE_HANDLE &&
           (!is_list(rule) || rule->kind == RULE_AVOID) &&
           (rule->kind != RULE_ALIAS || change.sign > 0) &&
           !(rule->other && is_not_for_applications(rules, rule->other));
}

static bool can_be_patched(const struct rules *rules)
{
    // What a patch replaces stays in the arena, until the index is made anew.
    size_t size = (size_t)rules->api->function_count + rules->type_count + rules->count;
    bool can = rules->functions && rules->change_count <= FEW_CHANGES && rules->outdated < 8 * size;
    for (uint32_t i = 0; can && i < rules->change_count; i++)
        can = is_local(rules, rules->changes[i]);
    return can;
}

// False if the changes prove to reach too far.
static bool patch(struct update *update)
{
    struct rules *rules = update->rules;
    for (uint32_t i = 0; i < rules->change_count; i++) {
        const struct rule *rule = rules->changes[i].rule;
        tally(rules, rules->changes[i]);
        rules_settle_force(rules, rules_about(rules, rule->function, rule->record));
    }
    for (uint32_t i = 0; i < rules->change_count; i++) {
        const struct rule *rule = rules->changes[i].rule;
        if (is_list(rule))
            renew_listed(rules, rule);
        else
            renew_subject(update, rule);
    }
    size_t repriced = 0;
    for (size_t i = 0; i < update->sorts.count; i++) {
        struct sort *sort = update->sorts.items[i];
        if (sort->is_idle != rules_sort_is_idle(sort))
            return false;
        if (sort->cost != rules_sort_cost(rules, sort))
            update->sorts.items[repriced++] = sort;
    }
    update->sorts.count = repriced;
    return true;
}

void rules_index(struct rules *rules)
{
    struct update update = {.rules = rules};
    if (!can_be_patched(rules) || !patch(&update))
        index_all(&update);
    rules_find_costs(rules, &update.arena, update.sorts);
    rules->change_count = 0;
    arena_free(&update.arena);
}
