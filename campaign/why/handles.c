// Follows a missing handle to the maker that fails, or finds that it has none.
#include "api/lexicon.h"
#include "base/plain.h"
#include "campaign/why/search.h"
#include "prog/generate/entering.h"

#include <stdlib.h>
#include <string.h>

#define MAKER_ADVICE                                                                               \
    "Build with the header that declares its maker, or with a header of your own in which an "     \
    "inline function makes one."

enum {
    MOST_MAKERS = 8, // That are studied for one sort of handle.
};

// The calls by which an argument of this sort can be had, if it takes one at all.
static const struct producer *makers_of(const struct sort *sort, uint32_t *count)
{
    *count = sort->is_opaque    ? sort->producer_count
             : sort->needs_init ? sort->initialiser_count
                                : 0;
    return sort->is_opaque ? sort->producers : sort->initialisers;
}

static int compare_makers(const void *a, const void *b, void *rules)
{
    const struct function *left = *(const struct function *const *)a;
    const struct function *right = *(const struct function *const *)b;
    int64_t difference = (int64_t)rules_of(rules, left)->cost - rules_of(rules, right)->cost;
    return difference ? (int)difference : (int)left->id - (int)right->id;
}

// The cheapest makers of a sort; or none if any is reached, or with `trusts_trials` works at all.
static uint32_t list_failing_makers(struct search *search, const struct sort *sort,
                                    bool trusts_trials, const struct function *list[MOST_MAKERS])
{
    uint32_t count = 0;
    const struct producer *makers = makers_of(sort, &count);
    for (uint32_t i = 0; i < count; i++)
        if (inquiry_is_reached(search->inquiry, makers[i].function))
            return 0;
    const struct function **all = memory_alloc((count + 1) * sizeof(struct function *));
    for (uint32_t i = 0; i < count; i++)
        all[i] = makers[i].function;
    qsort_r(all, count, sizeof(struct function *), compare_makers, search->inquiry->rules);
    count = MIN_OF(count, MOST_MAKERS);
    memcpy(list, all, count * sizeof(struct function *));
    free(all);
    for (uint32_t i = 0; i < count; i++)
        if ((trusts_trials || !search->inquiry->studies[list[i]->id].is_target) &&
            search_works(search, list[i]))
            return 0;
    return count;
}

static struct obstacle *blame_maker(struct search *search, const struct function *function,
                                    const struct sort *sort, struct obstacle *next)
{
    const char *maker = next->function->name;
    bool is_tried = next->kind >= OBSTACLE_RULE;
    const char *fate = next->kind == OBSTACLE_EXCLUDED ? ", which gives one, may not be called"
                       : is_tried && next->kind != OBSTACLE_TIME
                           ? " failed first"
                           : ", which gives one, is not reached either";
    struct obstacle *obstacle =
        search_obstacle(search, OBSTACLE_HANDLE, function, "%s a handle of type %s, as %s%s",
                        is_tried ? "no trial got" : "no way to get", sort->name, maker, fate);
    obstacle->handle = plain_text(search->arena, sort->name);
    obstacle->next = next;
    return obstacle;
}

// A function that would give one, if it might be called.
static const struct function *find_barred_maker(const struct rules *rules, const struct sort *sort)
{
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        const struct function *function = rules->api->functions[i];
        bool gives = rules_sort(rules, function->result) == sort;
        for (uint32_t j = 0; j < function->param_count; j++) {
            const struct type *type = function->params[j].type;
            gives |= type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER &&
                     !type->const_target && rules_sort(rules, type->target) == sort;
        }
        if (gives && !rules_of(rules, function)->weight)
            return function;
    }
    return NULL;
}

// A field that holds one, as the end of a sentence.
static const char *find_other_source(struct search *search, const struct sort *sort)
{
    const struct rules *rules = search->inquiry->rules;
    for (uint32_t i = 0; i < rules->type_count; i++) {
        const struct type *type = rules->api->types[i];
        bool is_holder = type_is_record(type) && type == type->canon && type != sort->type->canon;
        for (uint32_t j = 0; is_holder && j < type->members->count; j++) {
            const struct member *member = &type->members->items[j];
            if (rules_sort(rules, member->type) != sort)
                continue;
            return arena_format(search->arena, "; the field %s of %s holds one", member->name,
                                type->name);
        }
    }
    return "";
}

static struct obstacle *lacks_maker(struct search *search, const struct function *function,
                                    uint32_t argument, const struct sort *sort)
{
    struct obstacle *obstacle =
        search_obstacle(search, OBSTACLE_NO_MAKER, function,
                        "no way to get a handle of type %s, as %s%s", sort->name,
                        sort->producer_count ? "what gives one needs a handle that cannot be had"
                                             : "no function that may be called gives one",
                        find_other_source(search, sort));
    obstacle->handle = plain_text(search->arena, sort->name);
    obstacle->advice = MAKER_ADVICE;
    struct rule rule = {
        .kind = RULE_OPTIONAL, .function = function, .path = rule_path_of(argument)};
    const struct study *study = inquiry_study(search->inquiry, function);
    if (type_is_record(sort->type) && sort->type->size) {
        obstacle->advice = "If a caller may fill that struct in, say that it is not opaque.";
        obstacle->line =
            search_spell(search, &(struct rule){.kind = RULE_ANY, .record = sort->type->canon});
    } else if (argument > 0 && study->best.program.size && !study->best.has_faulted &&
               rules_of(search->inquiry->rules, function)->usages[0].sort) {
        obstacle->advice = arena_format(search->arena, "%s If the argument is optional, say so.",
                                        obstacle->advice);
        obstacle->line = search_spell(search, &rule);
    }
    return obstacle;
}

// A function that takes a callback which is the only source of this sort; else NULL.
static const struct function *find_caller_back(const struct rules *rules, const struct sort *sort)
{
    if (!entering_is_only_source(rules, sort))
        return NULL;
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        const struct function *function = rules->api->functions[i];
        if (rules_of(rules, function)->weight && entering_takes_callback_for(rules, function, sort))
            return function;
    }
    return NULL;
}

// NULL if the queue has got into such a callback.
static struct obstacle *explain_callback(struct search *search, const struct function *function,
                                         const struct sort *sort, const struct function *taker)
{
    for (uint32_t i = 0; i < sort->user_count; i++)
        if (inquiry_is_reached(search->inquiry, sort->users[i]))
            return NULL;
    struct obstacle *obstacle =
        search_obstacle(search, OBSTACLE_NO_MAKER, function,
                        "only a callback, such as %s takes, is given a handle of type %s, and no "
                        "program has made the library call one",
                        taker->name, sort->name);
    obstacle->handle = plain_text(search->arena, sort->name);
    obstacle->advice = "Add a seed, or record a test, in which the library calls that callback.";
    return obstacle;
}

// The setter whose argument the maker can only give back, as it takes nothing but their object.
static const struct function *find_setter(const struct rules *rules, const struct function *maker,
                                          const struct sort *sort)
{
    const struct sort *holder =
        maker->param_count == 1 ? rules_of(rules, maker)->usages[0].sort : NULL;
    for (uint32_t i = 0; holder && i < sort->user_count; i++) {
        const struct function *user = sort->users[i];
        if (user->param_count > 1 && rules_of(rules, user)->usages[0].sort == holder &&
            name_means(user->name, MEANING_SETTER))
            return user;
    }
    return NULL;
}

// NULL unless every maker only gives back what a setter was given.
static struct obstacle *explain_echoes(struct search *search, const struct function *function,
                                       const struct sort *sort, const struct function **makers,
                                       uint32_t count)
{
    const struct function *setter = NULL, *getter = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const struct function *found = find_setter(search->inquiry->rules, makers[i], sort);
        if (!found &&
            !(makers[i]->param_count == 1 && !name_means(makers[i]->name, MEANING_PRODUCER) &&
              makers[i]->result->const_target))
            return NULL;
        getter = found ? makers[i] : getter;
        setter = found ? found : setter;
    }
    if (!setter)
        return NULL;
    struct obstacle *obstacle = search_obstacle(
        search, OBSTACLE_NO_MAKER, function,
        "no function makes a handle of type %s; %s only gives back one that %s was given",
        sort->name, getter->name, setter->name);
    obstacle->handle = plain_text(search->arena, sort->name);
    obstacle->advice = MAKER_ADVICE;
    return obstacle;
}

// The maker that gets furthest is the best answer, unless its own handle has no maker.
static struct obstacle *explain_makers(struct search *search, const struct function **makers,
                                       uint32_t count)
{
    struct obstacle *dead_end = NULL;
    static const enum call_end passes[] = {CALL_WORKED, CALL_NO_RETURN, CALL_NOT_MADE};
    for (size_t pass = 0; pass < COUNT_OF(passes); pass++) {
        for (uint32_t i = 0; i < count; i++) {
            const struct study *study = inquiry_study(search->inquiry, makers[i]);
            struct obstacle *next =
                study->best.report.end >= passes[pass] ? explain(search, makers[i]) : NULL;
            if (next && obstacle_root(next)->kind != OBSTACLE_NO_MAKER)
                return next;
            dead_end = dead_end ? dead_end : next;
        }
    }
    return dead_end;
}

// NULL unless a rule makes it wait for a parent that only it could make.
static struct obstacle *explain_parent(struct search *search, const struct function *function)
{
    const struct rules *rules = search->inquiry->rules;
    const struct subject *subject = rules_of(rules, function);
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct sort *sort = subject->usages[i].sort;
        const struct rule *rule = search_find_rule(subject, i, RULE_BIT(RULE_NON_NULL));
        const struct function *makers[MOST_MAKERS];
        if (rule && sort && sort->is_opaque && !results_needed_handle(rules, function, i) &&
            list_failing_makers(search, sort, true, makers))
            return search_advise_against(
                search,
                search_obstacle(
                    search, OBSTACLE_RULE, function,
                    "the rule '%s' makes it need a handle of the type that it is to give",
                    search_spell(search, rule)),
                rule);
    }
    return NULL;
}

struct obstacle *explain_handles(struct search *search, const struct function *function,
                                 bool trusts_trials, bool *is_circular)
{
    const struct rules *rules = search->inquiry->rules;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct sort *sort = results_needed_handle(rules, function, i);
        if (!sort || usage_has(&rules_of(rules, function)->usages[i], RULE_INIT))
            continue;
        const struct function *taker = find_caller_back(rules, sort), *makers[MOST_MAKERS];
        struct obstacle *uncalled = taker ? explain_callback(search, function, sort, taker) : NULL;
        if (uncalled)
            return uncalled;
        if (taker)
            continue;
        uint32_t count = list_failing_makers(search, sort, trusts_trials, makers);
        if (!count && !(sort->is_opaque && !sort->producer_count))
            continue;
        struct obstacle *echo = explain_echoes(search, function, sort, makers, count);
        if (echo)
            return echo;
        if (!search_visit(search, sort)) {
            *is_circular = true;
            return NULL;
        }
        struct obstacle *next = explain_makers(search, makers, count);
        const struct function *barred = next ? NULL : find_barred_maker(rules, sort);
        next = barred ? explain_listing(search, barred) : next;
        if (next)
            return blame_maker(search, function, sort, next);
        return lacks_maker(search, function, i, sort);
    }
    return explain_parent(search, function);
}

static const char *spell_alias(struct search *search, const struct function *maker)
{
    const struct api *api = search->inquiry->campaign->api;
    struct buffer line = {0};
    buffer_format(&line, "alias %s <- %s($ret)", maker->result->name, maker->name);
    for (uint32_t i = 0; i < api->function_count; i++)
        if (api->functions[i]->param_count && api->functions[i]->params[0].type == maker->result)
            buffer_format(&line, ",%s($0)", api->functions[i]->name);
    return plain_text(search->arena, buffer_finish(&line, search->arena));
}

struct obstacle *explain_made_up(struct search *search, const struct function *function,
                                 const char *failure)
{
    const struct rules *rules = search->inquiry->rules;
    const struct type *type = function->param_count ? function->params[0].type : NULL;
    if (!type || !type->alias_of || type->is_system || !type_is_data_pointer(type) ||
        rules_of(rules, function)->usages[0].sort ||
        usage_has(rules_of(rules, function)->usages, RULE_RET_FROM))
        return NULL;
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        const struct function *maker = rules->api->functions[i];
        if (maker->result != type || !name_means(maker->name, MEANING_CONSTRUCTOR))
            continue;
        struct obstacle *obstacle =
            search_obstacle(search, OBSTACLE_NO_MAKER, function,
                            "%s, probably because its %s is made up, and does not come from %s",
                            failure, type->name, maker->name);
        obstacle->handle = plain_text(search->arena, type->name);
        obstacle->advice = "If that type is a handle, say so.";
        obstacle->line = spell_alias(search, maker);
        return obstacle;
    }
    return NULL;
}

// If no line helps the maker, one may still let programs do without it.
static struct obstacle *offer_way_round(struct search *search, struct obstacle *maker,
                                        const struct rule *rule)
{
    struct obstacle *root = obstacle_root(maker);
    const char *advice = root->advice;
    if (root->line)
        return maker;
    search_advise_against(search, root, rule);
    if (advice)
        root->advice = arena_format(search->arena, "%s %s", advice, root->advice);
    return maker;
}

struct obstacle *explain_opaque(struct search *search, const struct function *function,
                                const char *failure)
{
    const struct rules *rules = search->inquiry->rules;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct sort *sort = rules_of(rules, function)->usages[i].sort;
        const struct subject *record = rules_of_record(rules, function->params[i].type);
        const struct function *makers[MOST_MAKERS];
        for (uint32_t j = 0; sort && record && j < record->rule_count; j++) {
            const struct rule *rule = record->rules[j];
            uint32_t count =
                rule->kind == RULE_OPAQUE ? list_failing_makers(search, sort, true, makers) : 0;
            struct obstacle *next = count ? explain_makers(search, makers, count) : NULL;
            if (next && next->kind != OBSTACLE_RULE && rule->source != SOURCE_USER)
                return blame_maker(search, function, sort, offer_way_round(search, next, rule));
            if (count)
                return search_advise_against(
                    search,
                    search_obstacle(
                        search, OBSTACLE_RULE, function,
                        "%s; the rule '%s' lets no program fill one in, and no call gives one",
                        failure, search_spell(search, rule)),
                    rule);
        }
    }
    return NULL;
}
