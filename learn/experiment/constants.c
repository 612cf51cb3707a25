#include "learn/experiment/catalogue.h"

#include "api/lexicon.h"
#include "learn/experiment/results.h"
#include "prog/generate/buffers.h"

#include <string.h>

enum {
    MOST_CANDIDATES = 48,
    MOST_TEXTS = 6,
    SMALL_VERSION = 8,
};

struct candidate {
    const struct site *site;
    const char *text; // Or else:
    int64_t number;
    const char *name;
};

struct candidates {
    struct candidate items[MOST_CANDIDATES];
    uint32_t count;
};

static void add(struct candidates *list, struct candidate candidate)
{
    for (uint32_t i = 0; i < list->count; i++) {
        const struct candidate *known = &list->items[i];
        if (known->site == candidate.site && (known->text ? strcmp(known->text, candidate.text) == 0
                                                          : known->number == candidate.number))
            return;
    }
    if (list->count < MOST_CANDIDATES)
        list->items[list->count++] = candidate;
}

static bool is_text(const struct api *api, uint32_t index)
{
    return api->constants[index].text && *api->constants[index].text;
}

static bool is_version_text(const struct api *api, uint32_t index)
{
    return is_text(api, index) && name_means(api->constants[index].name, MEANING_VERSION);
}

// As LIB_GET_VERSION may be, in a run of commands. To require it would bar the others.
static bool is_one_of_run(const struct api *api, const struct constant *constant)
{
    size_t prefix = strcspn(constant->name, "_") + 1;
    for (uint32_t i = 0; constant->value > SMALL_VERSION && i < api->constant_count; i++) {
        const struct constant *other = &api->constants[i];
        if (!other->text && (uint64_t)other->value - (uint64_t)constant->value == 1 &&
            strncmp(other->name, constant->name, prefix) == 0 &&
            !name_means(other->name, MEANING_VERSION))
            return true;
    }
    return false;
}

static bool is_version_number(const struct api *api, uint32_t index)
{
    const struct constant *constant = &api->constants[index];
    return !constant->text && name_means(constant->name, MEANING_VERSION) &&
           !is_one_of_run(api, constant);
}

static void add_texts(struct candidates *list, struct api *api, const struct site *site)
{
    uint32_t most = MIN_OF(list->count + MOST_TEXTS, MOST_CANDIDATES);
    for (int versions = 1; versions >= 0; versions--) {
        const struct selection *texts =
            api_select(api, api->constant_count, versions ? is_version_text : is_text);
        for (uint32_t i = 0; i < texts->count && list->count < most; i++) {
            const struct constant *constant = &api->constants[texts->items[i]];
            add(list, (struct candidate){site, constant->text, 0, constant->name});
        }
    }
}

static void add_numbers(struct candidates *list, const struct experiment *experiment,
                        const struct site *site)
{
    struct api *api = experiment->learner->api;
    const struct selection *versions = api_select(api, api->constant_count, is_version_number);
    for (uint32_t i = 0; i < versions->count && list->count < MOST_CANDIDATES; i++) {
        const struct constant *constant = &api->constants[versions->items[i]];
        // 1 and 2 are what any flag may be, so they need the parameter's name as well.
        if (constant->value > SMALL_VERSION || name_means(site->name, MEANING_VERSION))
            add(list, (struct candidate){site, NULL, constant->value, constant->name});
    }
    FOR_SITES (other, experiment) {
        const struct type *type =
            other->type->kind == TYPE_POINTER ? other->type->target : other->type;
        if (other->call == site->call && other->path.depth == 1 && type_is_record(type) &&
            type->size > 2 &&
            (site->path.depth == 1 || site->path.steps[0] == other->path.steps[0]))
            add(list, (struct candidate){site, NULL, type->size, "the struct's size"});
    }
}

static void find_candidates(const struct experiment *experiment, struct candidates *list)
{
    for (uint32_t depth = 1; depth <= 3; depth++) {
        FOR_LAST_SITES (site, experiment) {
            const struct rule *length = experiment_rule(experiment, site, RULE_EQUAL);
            if (site->path.depth != depth || experiment_rule(experiment, site, RULE_CONSTANT) ||
                (length && !length->is_guess))
                continue;
            if (site->type->kind == TYPE_INT && site->type->size > 1)
                add_numbers(list, experiment, site);
            else if (site->type->kind == TYPE_POINTER && site->type->const_target &&
                     type_is_char(site->type->target))
                add_texts(list, experiment->learner->api, site);
        }
    }
}

// How a call took its arguments.
struct reception {
    bool returned;
    uint32_t edges;
    uint64_t result; // For a pointer, only whether it is null.
};

static bool set(struct experiment *experiment, const struct candidate *candidate)
{
    if (!candidate)
        return true;
    return candidate->text
               ? experiment_set_text(experiment, candidate->site, candidate->text)
               : experiment_set_int(experiment, candidate->site, (uint64_t)candidate->number);
}

static struct reception receive(struct experiment *experiment, const struct candidate *first,
                                const struct candidate *second)
{
    experiment_begin(experiment);
    if (!set(experiment, first) || !set(experiment, second))
        return (struct reception){0};
    experiment_run(experiment, RUN_OBSERVE);
    const struct stmt *call = experiment->trial_call;
    const struct shared_event *result = results_event(experiment->run, call);
    if (!result)
        return (struct reception){0};
    return (struct reception){true, experiment_edges(experiment),
                              call->type->kind == TYPE_POINTER ? result->value != 0
                                                               : result->value};
}

static bool is_required(struct experiment *experiment, const struct candidate *candidate,
                        const struct candidate *partner, struct reception accepted)
{
    // One is as long as the candidate, or a call that overruns shorter ones would seem to need it.
    char *alike =
        arena_format(&experiment->base.arena, "%s", candidate->text ? candidate->text : "?");
    memset(alike, *alike == 'x' ? 'y' : 'x', strlen(alike));
    const char *const texts[] = {"", alike, "0.0", "99.99.99", "7"};
    const int64_t numbers[] = {candidate->number - 1, candidate->number + 1,
                               candidate->number * 2 + 2, 0, 1000003};
    struct reception refusal = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct candidate other = {candidate->site, candidate->text ? texts[i] : NULL, numbers[i],
                                  NULL};
        // Some libraries compare only the major version.
        if (candidate->text ? texts[i][0] == candidate->text[0] : numbers[i] == candidate->number)
            continue;
        struct reception reception = receive(experiment, &other, partner);
        if (reception.returned && (reception.result == accepted.result ||
                                   (refusal.returned && reception.result != refusal.result)))
            return false;
        refusal = reception.returned ? reception : refusal;
    }
    // What marks a refusal is a null, a negative, or some code where the right value gives none.
    bool is_pointer = experiment->call->type->kind == TYPE_POINTER;
    bool refused = !refusal.returned ||
                   (!is_pointer && accepted.edges > refusal.edges && (int64_t)refusal.result < 0) ||
                   (is_pointer ? accepted.result
                               : !accepted.result || ((int64_t)refusal.result <= 0 &&
                                                      (int64_t)accepted.result > 0));
    return refused && !experiment_is_late(experiment);
}

static bool teach_constant(struct experiment *experiment, const struct candidate *candidate)
{
    struct lesson lesson = experiment_observation(experiment, candidate->site, RULE_CONSTANT);
    lesson.rule.text = candidate->text;
    if (!candidate->text)
        lesson_add_number(&lesson, candidate->number);
    return teach(experiment->learner, &lesson, "it is %s, and the call turns down any other",
                 candidate->name);
}

static bool try_pair(struct experiment *experiment, const struct candidate *first,
                     const struct candidate *second)
{
    struct reception accepted = receive(experiment, first, second);
    if (!accepted.returned || !is_required(experiment, first, second, accepted))
        return false;
    bool both = second && is_required(experiment, second, first, accepted);
    bool learned = teach_constant(experiment, first);
    if (learned && both)
        teach_constant(experiment, second);
    return learned;
}

bool constants_find(struct experiment *experiment)
{
    struct candidates list = {0};
    find_candidates(experiment, &list);
    for (uint32_t i = 0; i < list.count; i++)
        if (try_pair(experiment, &list.items[i], NULL))
            return true;
    for (uint32_t i = 0; i < list.count; i++) {
        for (uint32_t j = 0; j < list.count; j++) {
            const struct candidate *first = &list.items[i];
            const struct candidate *second = &list.items[j];
            // Pairs are many, so only a version goes with a size.
            bool is_version = name_means(first->name, MEANING_VERSION);
            if (is_version && !second->text && !name_means(second->name, MEANING_VERSION) &&
                first->site != second->site &&
                first->site->path.depth == second->site->path.depth &&
                try_pair(experiment, first, second))
                return true;
        }
    }
    return false;
}
