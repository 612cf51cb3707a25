#include "prog/rules/listing.h"

#include <stdlib.h>

struct entry {
    const struct rule *rule;
    uint32_t order; // In which it was read, since qsort is not stable.
};

static uint64_t subject_of(const struct rule *rule)
{
    if (rule->function)
        return rule->function->id;
    return rule->record ? (UINT64_C(1) << 32) + rule->record->id : UINT64_MAX;
}

static int compare_entries(const void *a, const void *b)
{
    const struct entry *left = a;
    const struct entry *right = b;
    if (subject_of(left->rule) != subject_of(right->rule))
        return subject_of(left->rule) < subject_of(right->rule) ? -1 : 1;
    if (left->rule->path.steps[0] != right->rule->path.steps[0])
        return left->rule->path.steps[0] < right->rule->path.steps[0] ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

struct listing listing_in_force(const struct rules *rules, struct arena *arena)
{
    struct entry *entries = arena_alloc(arena, rules->count * sizeof *entries);
    uint32_t count = 0;
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i]->force == FORCE_FULL && rules->items[i]->kind != RULE_ANY)
            entries[count++] = (struct entry){rules->items[i], i};
    qsort(entries, count, sizeof *entries, compare_entries);
    struct listing listing = {.api = rules->api};
    for (uint32_t i = 0; i < count; i++)
        ARENA_PUSH(arena, listing.rules, listing.count, entries[i].rule);
    return listing;
}

bool listing_starts_subject(const struct listing *listing, uint32_t index)
{
    return index == 0 || subject_of(listing->rules[index]) != subject_of(listing->rules[index - 1]);
}

void listing_parameters(const struct function *function, struct buffer *out)
{
    buffer_format(out, "(");
    for (uint32_t i = 0; i < function->param_count; i++)
        buffer_format(out, "%s$%u%s%s", i ? ", " : "", i, *function->params[i].name ? " " : "",
                      function->params[i].name);
    buffer_format(out, "%s)", function->variadic ? ", ..." : "");
}

void listing_heading(const struct rule *rule, struct buffer *out)
{
    if (rule->function) {
        buffer_format(out, "%s", rule->function->name);
        listing_parameters(rule->function, out);
    } else {
        buffer_format(out, "%s", rule->record ? rule->record->name : "Which functions are called");
    }
}
