#include "prog/rules/listing.h"

#include <stdlib.h>

struct entry {
    const struct rule *rule;
    uint32_t order; // In which it was read, since qsort is not stable.
};

static int compare_entries(const void *a, const void *b)
{
    const struct entry *left = a;
    const struct entry *right = b;
    int order = rule_compare_places(left->rule, right->rule);
    return order ? order : (left->order < right->order ? -1 : 1);
}

// The header's rules about a field's reader are always the same, and $handle stands for them.
static bool is_worth_listing(const struct rule *rule)
{
    return rule->force == FORCE_FULL && rule->kind != RULE_ANY &&
           !(rule->source == SOURCE_HEADER && rule->function && function_field(rule->function));
}

struct listing listing_in_force(const struct rules *rules, struct arena *arena)
{
    struct entry *entries = arena_alloc(arena, rules->count * sizeof *entries);
    uint32_t count = 0;
    for (uint32_t i = 0; i < rules->count; i++)
        if (is_worth_listing(rules->items[i]))
            entries[count++] = (struct entry){rules->items[i], i};
    qsort(entries, count, sizeof *entries, compare_entries);
    struct listing listing = {.api = rules->api};
    for (uint32_t i = 0; i < count; i++)
        ARENA_PUSH(arena, listing.rules, listing.count, entries[i].rule);
    return listing;
}

bool listing_starts_subject(const struct listing *listing, uint32_t index)
{
    const struct rule *rule = listing->rules[index], *before = listing->rules[index - (index > 0)];
    return index == 0 || rule->function != before->function || rule->record != before->record;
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
