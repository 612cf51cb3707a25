#include "drivers/analysis/flow.h"

struct reach {
    struct arena arena;
    struct routine **routines;
    size_t count;
};

struct node *flow_node(struct arena *arena)
{
    return arena_alloc(arena, sizeof(struct node));
}

static void visit(struct reach *reach, struct routine *routine)
{
    if (!routine || routine->is_reached)
        return;
    routine->is_reached = true;
    ARENA_PUSH(&reach->arena, reach->routines, reach->count, routine);
    for (size_t i = 0; i < routine->call_count; i++)
        visit(reach, routine->calls[i]);
}

static unsigned passed(const struct edge *edge)
{
    unsigned wanted = edge->to ? edge->to->demands : edge->demands;
    switch (edge->passage) {
    case PASS_OPERAND:
        return wanted | (wanted & DEMAND_AT_MOST ? DEMAND_FIXED_NUMBER : 0);
    case PASS_COUNT:
        return (wanted & DEMAND_USED) | DEMAND_MODEST |
               (wanted & DEMAND_SHORT ? DEMAND_AT_MOST : 0) |
               (wanted & (DEMAND_LONG | DEMAND_NOT_EMPTY) ? DEMAND_FIXED_NUMBER : 0);
    case PASS_TEXT:
        return wanted & (DEMAND_USED | DEMANDS_OF_TEXT);
    case PASS_USE:
        return wanted & DEMAND_USED;
    default:
        return wanted;
    }
}

// Backwards, as values mostly flow down the page.
static bool spread(const struct reach *reach)
{
    bool has_grown = false;
    for (size_t i = 0; i < reach->count; i++) {
        for (size_t j = reach->routines[i]->edge_count; j-- > 0;) {
            const struct edge *edge = &reach->routines[i]->edges[j];
            unsigned demands = passed(edge);
            has_grown |= (demands & ~edge->from->demands) != 0;
            edge->from->demands |= demands;
        }
    }
    return has_grown;
}

static const struct source_site *site_of_array(const struct node *array)
{
    if (array && !array->site && !array->is_assigned)
        array = array->initial;
    return array ? array->site : NULL;
}

static void add_root(struct arena *arena, const struct node *node, struct slice *roots)
{
    struct root_definition *root = roots->items;
    while (root && root < roots->items + roots->count && root->site != node->site)
        root++;
    if (!root || root == roots->items + roots->count) {
        ARENA_PUSH(arena, roots->items, roots->count,
                   ((struct root_definition){.site = node->site}));
        root = &roots->items[roots->count - 1];
    }
    root->demands |= node->demands;
    if (node->tie) {
        root->is_tied = true;
        root->is_index = node->tie->is_index;
        root->array = site_of_array(node->tie->array);
        root->array_count = node->tie->count;
    }
}

static void gather(struct arena *arena, const struct routine *routine, struct slice *roots,
                   struct words *excuses)
{
    roots->calls_library |= routine->calls_library;
    for (size_t i = 0; i < routine->constant_count; i++) {
        const struct node *node = routine->constants[i];
        if (node->site && node->is_named_constant && node->is_assigned)
            node->site->is_off = true;
        if (node->site)
            add_root(arena, node, roots);
        else if (node->excuse && node->demands & DEMAND_USED)
            words_add_once(arena, excuses, node->excuse);
    }
}

struct slice flow_solve(struct arena *arena, struct routine **entries, size_t count)
{
    struct reach reach = {0};
    struct slice roots = {0};
    struct words excuses = {0};
    for (size_t i = 0; i < count; i++)
        visit(&reach, entries[i]);
    while (spread(&reach))
        continue;
    for (size_t i = 0; i < reach.count; i++)
        gather(arena, reach.routines[i], &roots, &excuses);
    for (size_t i = 0; i < reach.count; i++) {
        reach.routines[i]->is_reached = false;
        for (size_t j = 0; j < reach.routines[i]->edge_count; j++)
            reach.routines[i]->edges[j].from->demands = 0;
    }
    roots.excuses = words_join(arena, &excuses, "; ");
    arena_free(&reach.arena);
    return roots;
}
