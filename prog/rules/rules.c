// The set of rules. Each is also filed in a few groups, so that no look-up goes through them all.
#include "prog/rules/rules.h"

#include "base/hash.h"
#include "prog/rules/documented.h"
#include "prog/rules/hints.h"
#include "prog/rules/index.h"
#include "prog/rules/ordered.h"
#include "prog/value.h"
#include "protocol/wire.h"

#include <stdlib.h>
#include <string.h>

// One table holds every kind of group, each under its own seed.
enum group_kind {
    GROUP_ALIKE,
    GROUP_SUBJECT,
    GROUP_OTHER,
    GROUP_KINDS,
};

static uint64_t key_of_address(const void *address, uint64_t seed)
{
    return hash_number((uintptr_t)address, seed);
}

static uint64_t key_of_subject(const struct function *function, const struct type *record)
{
    return key_of_address(function ? (const void *)function : record, GROUP_SUBJECT);
}

static uint64_t key_of_likeness(const struct rule *rule)
{
    const uint64_t parts[] = {rule->kind,
                              (uintptr_t)rule->function,
                              (uintptr_t)rule->record,
                              (uintptr_t)rule->other,
                              (uintptr_t)rule->cast,
                              rule->kind == RULE_CONTEXT ? 0 : rule->variant};
    uint64_t key = rule_hash_path(&rule->path, hash_bytes(parts, sizeof parts, GROUP_ALIKE));
    for (uint32_t i = 0; i < rule->operand_count; i++)
        key = rule_hash_path(&rule->operands[i].path,
                             hash_number((uint64_t)rule->operands[i].number, key));
    return rule->text ? hash_text(rule->text, key) : key;
}

// The keys of the groups that a rule belongs in. Gives their number.
static size_t keys_of(const struct rule *rule, uint64_t keys[GROUP_KINDS])
{
    size_t count = 0;
    keys[count++] = key_of_likeness(rule);
    if (rule->function || rule->record)
        keys[count++] = key_of_subject(rule->function, rule->record);
    if (rule->other)
        keys[count++] = key_of_address(rule->other, GROUP_OTHER);
    return count;
}

static const struct rule_group *find_group(const struct rules *rules, uint64_t key)
{
    static const struct rule_group empty;
    const struct rule_group *group = table_get(&rules->groups, key);
    return group ? group : &empty;
}

const struct rule_group *rules_alike(const struct rules *rules, const struct rule *rule)
{
    return find_group(rules, key_of_likeness(rule));
}

const struct rule_group *rules_about(const struct rules *rules, const struct function *function,
                                     const struct type *record)
{
    return find_group(rules, key_of_subject(function, record));
}

const struct rule_group *rules_naming(const struct rules *rules, const struct function *other)
{
    return find_group(rules, key_of_address(other, GROUP_OTHER));
}

struct rule *rules_find(const struct rules *rules, const struct rule *like)
{
    const struct rule_group *alike = rules_alike(rules, like);
    for (uint32_t i = 0; i < alike->count; i++)
        if (alike->items[i]->source >= like->source && rule_equal(alike->items[i], like))
            return alike->items[i];
    return NULL;
}

static void note_change(struct rules *rules, const struct rule *rule, int sign)
{
    if (rules->change_count < FEW_CHANGES)
        rules->changes[rules->change_count] = (struct rule_change){rule, sign};
    rules->change_count++;
}

static void file_rule(struct rules *rules, struct rule *rule)
{
    struct arena *arena = &rules->arena;
    rules->items =
        ordered_grow(arena, rules->items, rules->count, &rules->room, sizeof(struct rule *));
    rules->items[rules->count++] = rule;
    uint64_t keys[GROUP_KINDS];
    for (size_t i = keys_of(rule, keys); i-- > 0;) {
        struct rule_group *group = table_obtain(&rules->groups, keys[i], arena, sizeof *group);
        group->items =
            ordered_grow(arena, group->items, group->count, &group->room, sizeof(struct rule *));
        group->items[group->count++] = rule;
    }
    note_change(rules, rule, 1);
}

struct rules *rules_new_empty(struct api *api)
{
    struct rules *rules = memory_alloc(sizeof *rules);
    rules->api = api;
    return rules;
}

void rules_add_hints(struct rules *rules)
{
    uint32_t count = 0;
    struct rule *hints = hints_collect(rules->api, &rules->arena, &count);
    for (uint32_t i = 0; i < count; i++)
        file_rule(rules, &hints[i]);
    documented_add(rules);
}

struct rules *rules_new(struct api *api)
{
    struct rules *rules = rules_new_empty(api);
    rules_add_hints(rules);
    rules_index(rules);
    return rules;
}

void rules_free(struct rules *rules)
{
    if (!rules)
        return;
    buffer_free(&rules->warnings);
    buffer_free(&rules->unread);
    table_free(&rules->groups);
    table_free(&rules->aliases);
    arena_free(&rules->index);
    arena_free(&rules->arena);
    free(rules);
}

static const char *keep_text(struct rules *rules, const char *text)
{
    return text ? arena_copy(&rules->arena, text, strlen(text) + 1) : NULL;
}

struct rule *rules_add(struct rules *rules, const struct rule *rule)
{
    struct rule *known = rules_find(rules, rule);
    if (known)
        return known;
    struct rule *copy = arena_copy(&rules->arena, rule, sizeof *rule);
    copy->force = FORCE_FULL;
    copy->text = keep_text(rules, rule->text);
    copy->evidence = keep_text(rules, rule->evidence);
    copy->witness = keep_text(rules, rule->witness);
    file_rule(rules, copy);
    return copy;
}

// From the end, as most rules that are removed were only on trial.
static bool take_out(struct rule **items, uint32_t *count, const struct rule *rule)
{
    for (uint32_t i = *count; i-- > 0;) {
        if (items[i] == rule) {
            memmove(&items[i], &items[i + 1], (--*count - i) * sizeof(struct rule *));
            return true;
        }
    }
    return false;
}

void rules_remove(struct rules *rules, const struct rule *rule)
{
    if (!take_out(rules->items, &rules->count, rule))
        return;
    uint64_t keys[GROUP_KINDS];
    for (size_t i = keys_of(rule, keys); i-- > 0;) {
        struct rule_group *group = table_get(&rules->groups, keys[i]);
        take_out(group->items, &group->count, rule);
    }
    note_change(rules, rule, -1);
}

const struct subject *rules_of_record(const struct rules *rules, const struct type *type)
{
    return type_is_record(type) ? &rules->records[type->canon->id] : NULL;
}

bool rules_forbid_zero(const struct rules *rules, const struct type *type)
{
    while (type->kind == TYPE_ARRAY && type->count)
        type = type->target;
    if (type->kind != TYPE_STRUCT)
        return false;
    bool forbids = rules_of_record(rules, type)->kinds & rule_kinds_with(TRAIT_FORBIDS_ZERO);
    for (uint32_t i = 0; !forbids && i < type->members->count; i++)
        forbids = rules_forbid_zero(rules, type->members->items[i].type);
    return forbids;
}

// A bound above all that the result's type holds would wrap round in that type, and turn `<= 255`
// into `< 0`.
struct value rules_bound(const struct rules *rules, const struct function *function,
                         const struct rule *rule)
{
    struct value value = {.type = function->result};
    int64_t number = rule->operands[0].number;
    if (!type_is_integer(value.type))
        return value;
    if (wire_test_orders(rule->variant) && number > 0 && (uint64_t)number > value_max(&value))
        value.type = api_type(rules->api, "long");
    value_set_fixed(&value, (uint64_t)number);
    return value;
}

bool rules_call_succeeded(const struct rules *rules, const struct function *function,
                          int64_t result)
{
    const struct subject *subject = rules_of(rules, function);
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind != RULE_SUCCESS)
            continue;
        int64_t bound = (int64_t)rules_bound(rules, function, rule).bits;
        const bool holds[TEST_KINDS] = {true, result == bound, result != bound, result < bound,
                                        result >= bound};
        if (!holds[rule->variant])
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
