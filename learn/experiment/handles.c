#include "learn/experiment/catalogue.h"

#include "api/names.h"
#include "learn/experiment/results.h"

#include <string.h>

enum {
    RUBBISH = 0xa5,
    RUBBISH_SIZE = 512,
    TRIES = 12,
    ENOUGH = 2,
    MOST_PRODUCERS = 8,
};

static bool is_bare(const struct type *type)
{
    return type->kind == TYPE_POINTER && type->target->kind == TYPE_VOID && !type_void_handle(type);
}

// Raw memory is no more an object than the caller's own bytes are.
static bool may_make_bare(const struct api *api, uint32_t index)
{
    const struct function *function = api->functions[index];
    bool takes_pointer = false;
    for (uint32_t i = 0; i < function->param_count; i++)
        takes_pointer |= function->params[i].type->kind == TYPE_POINTER;
    return is_bare(function->result) &&
           (takes_pointer ||
            !(function->allocates || name_means(function->name, MEANING_ALLOCATOR)));
}

// Whether the call takes rubbish for an object: it trips over it, or returns a pointer that it
// read there. A buffer or a cookie may hold anything.
static bool believes_rubbish(struct experiment *experiment, const struct site *site)
{
    char rubbish[RUBBISH_SIZE] = {0};
    memset(rubbish, RUBBISH, sizeof rubbish - 1);
    experiment_begin(experiment);
    if (!experiment_set_text(experiment, site, rubbish))
        return false;
    const struct shared_run *run = experiment_run(experiment, RUN_OBSERVE);
    if (experiment_faulted(experiment))
        return run->fault.statement == experiment->trial_call->index &&
               !fault_kind_has(run->fault.kind, FAULT_IS_COST) && run->fault.kind != FAULT_NULL &&
               run->fault.kind != FAULT_BAD_FREE &&
               (run->fault.kind != FAULT_OVERRUN || run->fault.object_offset < 0);
    const struct shared_event *result = results_event(run, experiment->trial_call);
    return result && experiment->call->type->kind == TYPE_POINTER &&
           memcmp(&result->value, rubbish, sizeof result->value) == 0;
}

// What the call of the latest trial was given at a site.
static const struct shared_event *given_at(const struct experiment *experiment,
                                           const struct site *site)
{
    return experiment_event(experiment, EVENT_ARGUMENT, experiment->mirror[site->call],
                            site->path.steps[0]);
}

static bool takes_handle(const struct rules *rules, const struct function *function)
{
    return function->param_count && rules_of(rules, function)->usages[0].sort;
}

// Whether the call works on what a function returns, which must be the library's own memory. One
// that gives only NULL, as it may for an empty object, is taken at its name.
static bool works_on(struct experiment *experiment, const struct site *site,
                     const struct function *maker)
{
    unsigned works = 0;
    for (int tries = 0; tries < TRIES && works < ENOUGH; tries++) {
        experiment_begin(experiment);
        if (!experiment_set_product(experiment, site, (struct producer){maker, STEP_RESULT}))
            continue;
        experiment_run(experiment, RUN_OBSERVE);
        const struct shared_event *given = given_at(experiment, site);
        if (given && (given->origin != ORIGIN_HEAP || experiment_faulted(experiment)))
            return false;
        works += given != NULL;
    }
    return works == ENOUGH ||
           (takes_handle(experiment->rules, maker) && name_overlap(site->name, maker->name) &&
            site_is_named(site, MEANING_CURSOR));
}

static void teach_alias(struct experiment *experiment, const struct function *function,
                        uint32_t step, const char *name, const char *evidence)
{
    static const enum rule_kind outdated[] = {RULE_CAST, RULE_ARRAY_LEN, RULE_RET_FROM, RULE_NULL};
    struct lesson lesson = {
        .rule = {
            .kind = RULE_ALIAS, .function = function, .path = rule_path_of(step), .text = name}};
    if (!teach(experiment->learner, &lesson, "%s", evidence))
        return;
    for (size_t i = 0; i < COUNT_OF(outdated); i++) {
        const struct rule *rule;
        while ((rule = teach_find(experiment->learner, &lesson.rule, outdated[i])) &&
               rule->source == SOURCE_FAULT)
            teach_forget(experiment->learner, rule);
    }
}

// Not every function that takes the handle shows it, as one that only adds an offset does not.
static void alias_namesakes(struct experiment *experiment, const struct site *site,
                            const char *name)
{
    const struct api *api = experiment->learner->api;
    for (uint32_t i = 0; *site->name && i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        for (uint32_t j = 0; j < function->param_count; j++) {
            const struct usage *usage = &rules_of(experiment->rules, function)->usages[j];
            if (is_bare(function->params[j].type) && !usage->sort && !usage->is_exact &&
                strcmp(usage->name, site->name) == 0 && name_means(usage->name, MEANING_CURSOR))
                teach_alias(experiment, function, j, name, "it is named like one that is");
        }
    }
}

static bool find_makers(struct experiment *experiment, const struct site *site)
{
    struct api *api = experiment->learner->api;
    struct arena *arena = &experiment->base.arena;
    const struct function *user = experiment->call->function;
    const struct sort *known = rules_of(experiment->rules, user)->usages[site->path.steps[0]].sort;
    const char *name = known ? arena_format(arena, "%s", known->name) : NULL;
    const struct selection *makers = api_select(api, api->function_count, may_make_bare);
    uint64_t version = experiment->learner->version;
    // The sorts that are known come first, so that one kind of object does not get two.
    for (uint32_t i = 0; i < 2 * makers->count && !experiment_is_late(experiment); i++) {
        bool wants_known = i < makers->count;
        const struct function *maker =
            api->functions[makers->items[wants_known ? i : i - makers->count]];
        const struct subject *subject = rules_of(experiment->rules, maker);
        const struct sort *sort = subject->result.sort;
        bool is_due = wants_known ? sort && !name : !sort && (name || maker != user);
        if (!is_due || !subject->weight || subject->result.cast ||
            !works_on(experiment, site, maker))
            continue;
        if (!name) {
            name = sort ? arena_format(arena, "%s", sort->name)
                        : arena_format(arena, "from_%s", maker->name);
            teach_alias(experiment, user, site->path.steps[0], name,
                        "it is read as an object, which other bytes are not");
            alias_namesakes(experiment, site, name);
        }
        teach_alias(experiment, maker, STEP_RESULT, name,
                    arena_format(arena, "%s works on it", user->name));
    }
    return experiment->learner->version != version;
}

bool handles_find_bare(struct experiment *experiment)
{
    struct api *api = experiment->learner->api;
    if (!api_select(api, api->function_count, may_make_bare)->count)
        return false;
    FOR_LAST_SITES (site, experiment) {
        const struct usage *usage =
            &rules_of(experiment->rules, experiment->call->function)->usages[site->path.steps[0]];
        bool is_other = usage->is_exact || (usage->sort && !is_bare(usage->sort->type));
        if (site->path.depth == 1 && is_bare(site->type) && !is_other &&
            believes_rubbish(experiment, site) && find_makers(experiment, site))
            return true;
    }
    return false;
}

// The sort of a pointer to a struct that callers are so far free to make; else NULL.
static const struct sort *open_sort(const struct rules *rules, const struct type *type)
{
    const struct sort *sort = type->kind == TYPE_POINTER ? rules_sort(rules, type) : NULL;
    return sort && !sort->is_opaque && !sort->initialiser_count && !sort->type->is_system ? sort
                                                                                          : NULL;
}

// Whether a pointer leads to a block of the library's that has more in it than the struct.
static bool is_head(const struct shared_event *pointer, const struct type *record)
{
    return pointer && pointer->origin == ORIGIN_HEAP && !pointer->offset &&
           pointer->extent > record->size;
}

static bool teach_opaque(struct experiment *experiment, const struct type *record,
                         const struct shared_event *pointer, const struct function *maker)
{
    struct lesson lesson = {.rule = {.kind = RULE_OPAQUE, .record = record}};
    if (!teach(experiment->learner, &lesson, "%s gives its %u bytes as the head of %u", maker->name,
               record->size, pointer->extent))
        return false;
    // Room for more of them was only room for the rest of the library's object.
    const struct api *api = experiment->learner->api;
    for (uint32_t i = 0; i < api->function_count; i++) {
        struct rule like = {.function = api->functions[i]};
        for (uint32_t j = 0; j < like.function->param_count; j++) {
            const struct type *type = like.function->params[j].type;
            like.path = rule_path_of(j);
            if (type->kind == TYPE_POINTER && type->target->canon == record)
                teach_forget(experiment->learner,
                             teach_find(experiment->learner, &like, RULE_ARRAY_LEN));
        }
    }
    return true;
}

// A block that is a whole number of them may be an array.
static bool find_returned_head(struct experiment *experiment)
{
    const struct sort *sort = open_sort(experiment->rules, experiment->call->type);
    if (!sort)
        return false;
    const struct type *record = sort->type;
    experiment_begin(experiment);
    const struct shared_event *result =
        results_event(experiment_run(experiment, RUN_OBSERVE), experiment->trial_call);
    return is_head(result, record) && result->other == experiment->trial_call->index &&
           result->extent % record->size &&
           !name_means(experiment->call->function->name, MEANING_GETTER) &&
           teach_opaque(experiment, record, result, experiment->call->function);
}

// An overrun with an integer beside it may be of an array, which is for the lengths to find.
static bool find_overrun_head(struct experiment *experiment, const struct site *site)
{
    const struct sort *sort = open_sort(experiment->rules, site->type);
    FOR_LAST_SITES (other, experiment)
        if (other->path.depth == 1 && other->type->kind == TYPE_INT)
            return false;
    for (uint32_t i = 0; sort && i < MIN_OF(sort->producer_count, MOST_PRODUCERS); i++) {
        experiment_begin(experiment);
        if (!experiment_set_product(experiment, site, sort->producers[i]))
            continue;
        experiment_run(experiment, RUN_OBSERVE);
        const struct shared_event *given = given_at(experiment, site);
        if (experiment_finished(experiment) && is_head(given, sort->type) &&
            given->extent > experiment->fault.object_offset)
            return teach_opaque(experiment, sort->type, given, sort->producers[i].function);
    }
    return false;
}

bool handles_find_head(struct experiment *experiment)
{
    if (experiment->fault.kind != FAULT_OVERRUN)
        return !experiment->fault.kind && find_returned_head(experiment);
    FOR_LAST_SITES (site, experiment)
        if (site->object == experiment->fault.object && initial_is_struct(experiment, site) &&
            find_overrun_head(experiment, site))
            return true;
    return false;
}
