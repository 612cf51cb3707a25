#include "learn/experiment/results.h"

#include "api/lexicon.h"

enum {
    MOST_ERROR_CODE = 4096,
};

static const char *name_of(const struct type *type, int64_t result)
{
    const struct members *names = type->kind == TYPE_ENUM ? type->canon->members : NULL;
    for (uint32_t i = 0; names && i < names->count; i++)
        if (names->items[i].value == result)
            return names->items[i].name;
    return "";
}

bool results_name_success(const struct type *type, int64_t result)
{
    const char *name = name_of(type, result);
    // As in X_ERROR_NONE and X_NO_ERROR. Further on, X_ERROR_NO_MEMORY is a failure.
    if (result == 0 && name_means(name, MEANING_FAILURE) && name_means(name, MEANING_ABSENCE))
        return true;
    return name_means(name, MEANING_SUCCESS);
}

bool results_name_failure(const struct type *type, int64_t result)
{
    return name_means(name_of(type, result), MEANING_FAILURE) &&
           !results_name_success(type, result);
}

const struct shared_event *results_event(const struct shared_run *run, const struct stmt *call)
{
    for (uint32_t i = 0; i < run->event_count; i++)
        if (run->events[i].kind == EVENT_RESULT && run->events[i].call == call->index)
            return &run->events[i];
    return NULL;
}

static bool has_success_rule(const struct rules *rules, const struct function *function)
{
    return usage_has(&rules_of(rules, function)->result, RULE_SUCCESS);
}

// The result of such a function is a status, where another's may be a count or an answer.
static bool gives_status(const struct rules *rules, const struct function *function)
{
    const struct subject *subject = rules_of(rules, function);
    return subject->opens || subject->kinds & RULE_BIT(RULE_INIT) ||
           (name_means(function->name, MEANING_INITIALISER) &&
            rules_is_depended_on(rules, function));
}

// Whether several functions that give a status of this type would have failed, and none would not.
static bool others_call_it_failure(const struct rules *rules, const struct type *type,
                                   int64_t result)
{
    unsigned votes = 0;
    for (uint32_t i = 0; i < rules->api->function_count; i++) {
        const struct function *other = rules->api->functions[i];
        if (other->result != type || !has_success_rule(rules, other) || !gives_status(rules, other))
            continue;
        if (rules_call_succeeded(rules, other, result))
            return false;
        votes++;
    }
    return votes > 1;
}

static bool is_zero_named_success(const struct api *api, uint32_t index)
{
    const struct constant *constant = &api->constants[index];
    return !constant->text && !constant->value && name_means(constant->name, MEANING_SUCCESS);
}

static bool breaks_convention(const struct rules *rules, const struct type *type, int64_t result)
{
    struct api *api = rules->api;
    if (type->kind == TYPE_BOOL || name_means(type->name, MEANING_TRUTH))
        return !result;
    // Even beside an X_OK of 0, a 1 may be meant as true.
    return (type->is_signed && result < 0) ||
           (result > 1 && api_select(api, api->constant_count, is_zero_named_success)->count) ||
           others_call_it_failure(rules, type, result);
}

bool results_call_failed(const struct rules *rules, const struct shared_run *run,
                         const struct stmt *call)
{
    const struct shared_event *event = results_event(run, call);
    const struct usage *usage = &rules_of(rules, call->function)->result;
    if (!event)
        return false;
    int64_t result = (int64_t)event->value;
    // A look-up that finds nothing has not failed.
    if (!type_is_integer(call->type))
        return call->type->kind == TYPE_POINTER && !result && usage->sort &&
               !usage_has(usage, RULE_BORROWED) && !usage_has(usage, RULE_STATIC) &&
               !name_means(call->function->name, MEANING_GETTER);
    if (has_success_rule(rules, call->function))
        return !rules_call_succeeded(rules, call->function, result);
    if (results_name_success(call->type, result))
        return false;
    return results_name_failure(call->type, result) || (result && result == event->other) ||
           (call->type->is_signed && result < 0 && result > -MOST_ERROR_CODE) ||
           (gives_status(rules, call->function) && breaks_convention(rules, call->type, result));
}
