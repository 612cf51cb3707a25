// Which functions make, initialise and take each sort of handle, and what each costs to get.
#include "api/lexicon.h"
#include "prog/rules/index.h"
#include "prog/rules/ordered.h"

enum {
    GETTER_COST = 10,
};

const struct sort *rules_sort(const struct rules *rules, const struct type *type)
{
    const struct type *named = type->kind == TYPE_POINTER ? type->target : type;
    if (named->kind == TYPE_VOID || named->kind == TYPE_POINTER)
        named = type_void_handle(type);
    else
        named = type_is_record(named) ? named->canon : NULL;
    return named ? rules->sorts[named->id] : NULL;
}

const struct sort *rules_pointee_sort(const struct rules *rules, const struct usage *usage,
                                      const struct type *pointee)
{
    return usage && usage->pointee_sort ? usage->pointee_sort : rules_sort(rules, pointee);
}

bool rules_takes_sort(const struct rules *rules, const struct function *function,
                      const struct sort *sort)
{
    for (uint32_t i = 0; i < function->param_count; i++)
        if (rules_of(rules, function)->usages[i].sort == sort)
            return true;
    return false;
}

bool rules_sort_is_idle(const struct sort *sort)
{
    return !sort->producer_count && (type_void_handle(sort->type) || type_is_integer(sort->type));
}

static void add_link(struct rules *rules, const struct function *function, struct link link)
{
    struct subject *subject = &rules->functions[function->id];
    ARENA_PUSH(&rules->index, subject->links, subject->link_count, link);
}

static void add_producer(struct rules *rules, const struct sort *known,
                         const struct function *function, uint32_t step)
{
    struct sort *sort = (struct sort *)known;
    if (!sort)
        return;
    ORDERED_INSERT(&rules->index, sort->producers, sort->producer_count, sort->producer_room,
                   function, ((struct producer){function, step}));
    add_link(rules, function, (struct link){sort, true});
}

static void add_user(struct rules *rules, struct sort *sort, const struct function *function)
{
    const struct subject *subject = rules_of(rules, function);
    for (uint32_t i = 0; i < subject->link_count; i++)
        if (subject->links[i].sort == sort && !subject->links[i].is_product)
            return;
    ORDERED_INSERT(&rules->index, sort->users, sort->user_count, sort->user_room, function,
                   function);
    add_link(rules, function, (struct link){sort, false});
}

static void link_argument(struct rules *rules, const struct function *function, uint32_t i)
{
    const struct type *type = function->params[i].type;
    struct usage *usage = &rules->functions[function->id].usages[i];
    struct sort *sort = (struct sort *)usage->sort;
    if (sort && sort->needs_init && !type->const_target && !sort->init_rules &&
        name_means(function->name, MEANING_INITIALISER))
        usage->kinds |= RULE_BIT(RULE_INIT);
    if (sort && usage_has(usage, RULE_INIT))
        ORDERED_INSERT(&rules->index, sort->initialisers, sort->initialiser_count,
                       sort->initialiser_room, function, ((struct producer){function, i}));
    else if (sort && (sort->needs_init || usage_has(usage, RULE_INIT_WITH)))
        usage->kinds |= RULE_BIT(RULE_NEED_INIT);
    if (!sort && type->kind == TYPE_POINTER &&
        (usage->pointee_sort || type->target->kind == TYPE_POINTER) &&
        !usage_has(usage, RULE_TERMINATED)) {
        sort = (struct sort *)rules_pointee_sort(rules, usage, type->target);
        if (!type->const_target && !usage->is_measured && !usage_takes_pointee(usage)) {
            add_producer(rules, sort, function, i);
            return;
        }
    }
    if (sort)
        add_user(rules, sort, function);
}

void rules_link(struct rules *rules, const struct function *function)
{
    // What an initialiser gives is the caller's own struct, and no object of the library's.
    if (!rules_of(rules, function)->weight || function->macro == MACRO_VALUE)
        return;
    add_producer(rules, rules_of(rules, function)->result.sort, function, STEP_RESULT);
    for (uint32_t i = 0; i < function->param_count; i++)
        link_argument(rules, function, i);
}

void rules_unlink(struct rules *rules, const struct function *function)
{
    struct subject *subject = &rules->functions[function->id];
    for (uint32_t i = 0; i < subject->link_count; i++) {
        struct sort *sort = subject->links[i].sort;
        ORDERED_REMOVE(sort->producers, sort->producer_count, function);
        ORDERED_REMOVE(sort->initialisers, sort->initialiser_count, function);
        ORDERED_REMOVE(sort->users, sort->user_count, function);
    }
    subject->links = NULL;
    subject->link_count = 0;
}

uint32_t rules_function_cost(const struct rules *rules, const struct function *function)
{
    uint32_t cost = rules_of(rules, function)->weight ? 1 : NO_WAY;
    cost += function->macro == MACRO_FIELD ? GETTER_COST : 0;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct usage *usage = &rules->functions[function->id].usages[i];
        bool needs_handle = usage->sort && usage->sort->is_opaque && !usage_has(usage, RULE_NULL);
        // A function that gets one object out of another finds none more often than a constructor
        // fails.
        cost += needs_handle && usage->sort != rules->functions[function->id].result.sort &&
                        function->macro != MACRO_UPCAST
                    ? GETTER_COST
                    : 0;
        if (!needs_handle || usage_has(usage, RULE_OPTIONAL))
            cost += function->params[i].type->kind == TYPE_POINTER ? 3 : 1;
        else if (usage_has(usage, RULE_NON_NULL))
            cost += usage->sort->cost;
        else // It may do without, but is more likely to fail.
            cost += MIN_OF(usage->sort->cost, 64);
    }
    return MIN_OF(cost, NO_WAY);
}

uint32_t rules_sort_cost(const struct rules *rules, const struct sort *sort)
{
    uint32_t cost = NO_WAY;
    for (uint32_t i = 0; i < sort->producer_count; i++)
        cost = MIN_OF(cost, rules_of(rules, sort->producers[i].function)->cost);
    return cost;
}

static void enqueue(struct arena *arena, struct sort_list *queue, struct sort *sort)
{
    if (!sort->is_queued)
        ARENA_PUSH(arena, queue->items, queue->count, sort);
    sort->is_queued = true;
}

// Queues the sorts that a function makes; with `lowers`, only those that it makes cheaper.
static void enqueue_products(const struct subject *subject, bool lowers, struct arena *arena,
                             struct sort_list *queue)
{
    for (uint32_t i = 0; i < subject->link_count; i++) {
        struct sort *sort = subject->links[i].sort;
        if (!subject->links[i].is_product || (lowers && sort->cost <= subject->cost))
            continue;
        sort->cost = lowers ? subject->cost : NO_WAY;
        enqueue(arena, queue, sort);
    }
}

static void price_users(struct rules *rules, const struct sort *sort)
{
    for (uint32_t i = 0; i < sort->user_count; i++)
        rules->functions[sort->users[i]->id].cost = rules_function_cost(rules, sort->users[i]);
}

// Costs only ever fall here, so all that may have risen first starts again from NO_WAY.
void rules_find_costs(struct rules *rules, struct arena *arena, struct sort_list sorts)
{
    struct sort_list queue = {0};
    for (size_t i = 0; i < sorts.count; i++)
        enqueue(arena, &queue, sorts.items[i]);
    for (size_t i = 0; i < queue.count; i++) {
        struct sort *sort = queue.items[i];
        sort->cost = NO_WAY;
        for (uint32_t j = 0; j < sort->user_count; j++)
            enqueue_products(rules_of(rules, sort->users[j]), false, arena, &queue);
    }
    for (size_t i = 0; i < queue.count; i++)
        price_users(rules, queue.items[i]);
    for (size_t i = 0; i < queue.count; i++)
        queue.items[i]->cost = rules_sort_cost(rules, queue.items[i]);
    for (size_t i = 0; i < queue.count; i++) {
        struct sort *sort = queue.items[i];
        sort->is_queued = false;
        price_users(rules, sort);
        for (uint32_t j = 0; j < sort->user_count; j++)
            enqueue_products(rules_of(rules, sort->users[j]), true, arena, &queue);
    }
}

// A path is declared like any text, so only the rules tell the two apart.
bool rules_are_alike(const struct rules *rules, const struct function *function,
                     const struct function *other)
{
    const struct usage *own = rules_of(rules, function)->usages;
    const struct usage *others = rules_of(rules, other)->usages;
    bool is_same = function->param_count == other->param_count &&
                   function->result == other->result &&
                   function_takes_more(function) == function_takes_more(other);
    for (uint32_t i = 0; is_same && i < function->param_count; i++)
        is_same = function->params[i].type == other->params[i].type &&
                  !((own[i].kinds ^ others[i].kinds) & rule_kinds_with(TRAIT_FILE));
    return is_same;
}
