#include "learn/experiment/results.h"

#include "api/lexicon.h"
#include "api/names.h"

#include <errno.h>
#include <string.h>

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

const struct shared_event *results_find_event(const struct shared_run *run, enum event_kind kind,
                                              const struct stmt *call, uint32_t subject)
{
    for (const struct shared_event *event = run->events; event < run->events + run->event_count;
         event++)
        if (event->kind == kind && event->call == call->index && event->subject == subject)
            return event;
    return NULL;
}

const struct shared_event *results_event(const struct shared_run *run, const struct stmt *call)
{
    return results_find_event(run, EVENT_RESULT, call, call->index);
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
    if (type_is_truth(type))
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
    if (!event || event->has_thrown)
        return event;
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

// A header lists its codes after the one for success, until the prefix changes or 0 comes again.
static const char *name_status_code(struct api *api, int64_t result)
{
    const struct selection *zeros = api_select(api, api->constant_count, is_zero_named_success);
    for (uint32_t i = 0; i < zeros->count; i++) {
        const struct constant *zero = &api->constants[zeros->items[i]];
        for (const struct constant *code = zero; code < api->constants + api->constant_count;
             code++) {
            if (code > zero && (!code->value || !name_shared_start(code->name, zero->name)))
                break;
            if (code->value == result)
                return code->name;
        }
    }
    return "";
}

// Some libraries pass these on as their own codes, without setting errno.
static bool is_common_errno(int64_t result)
{
    return result == EINVAL || result == EACCES || result == ENOENT || result == EBADF ||
           result == ENOMEM || result == ENOTDIR || result == ENOTSUP || result == EBUSY;
}

const char *results_name(struct api *api, const struct type *type, int64_t result)
{
    const char *name =
        type->kind == TYPE_INT ? name_status_code(api, result) : name_of(type, result);
    if (*name || type->kind != TYPE_INT)
        return name;
    if (is_common_errno(result) && *name_status_code(api, 0))
        return strerrorname_np((int)result);
    // Little but a code is negative, except for -1.
    for (uint32_t i = 0; result < 0 && i < api->constant_count; i++) {
        const struct constant *code = &api->constants[i];
        if (code->value == result && (result < -1 || name_means(code->name, MEANING_FAILURE)))
            return code->name;
    }
    // Some libraries return their codes negated.
    for (uint32_t i = 0; result < -1 && result > -MOST_ERROR_CODE && i < api->constant_count; i++)
        if (api->constants[i].value == -result &&
            name_means(api->constants[i].name, MEANING_FAILURE))
            return api->constants[i].name;
    return "";
}

static bool is_one_named_true(const struct api *api, uint32_t index)
{
    return api->constants[index].value == 1 && name_means(api->constants[index].name, MEANING_TRUE);
}

static bool has_success_member(const struct type *type)
{
    const struct members *names = type->canon->members;
    for (uint32_t i = 0; names && i < names->count; i++)
        if (results_name_success(type, names->items[i].value))
            return true;
    return false;
}

// Whether it can give its answer through an argument, which leaves the result free for a status.
static bool has_output(const struct rules *rules, const struct function *function)
{
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct type *type = function->params[i].type;
        const struct sort *sort = rules_of(rules, function)->usages[i].sort;
        if (type_is_data_pointer(type) && !type->const_target &&
            !(sort && (i == 0 || sort->is_opaque)))
            return true;
    }
    return false;
}

static bool gives_answer(const struct rules *rules, const struct function *function)
{
    return !function->param_count || name_means(function->name, MEANING_PREDICATE) ||
           (function->param_count == 1 &&
            name_means(name_last_word(function->name), MEANING_ADJECTIVE)) ||
           (name_means(function->name, MEANING_PROPERTY) && !has_output(rules, function));
}

// A function that can change nothing has no status to give.
static bool only_looks(const struct rules *rules, const struct function *function)
{
    return function->param_count && rules_of(rules, function)->usages[0].sort &&
           function->params[0].type->const_target && !has_output(rules, function);
}

static bool tells_latest_error(const struct function *function)
{
    return function->param_count <= 1 && name_means(function->name, MEANING_ERROR_GETTER);
}

// For a function that gives a status: whether the way in which the library spells those says no.
static bool is_refusing_status(const struct rules *rules, const struct function *function,
                               int64_t result)
{
    struct api *api = rules->api;
    const struct type *type = function->result;
    const char *name = results_name(api, type, result);
    if (type_is_truth(type))
        return !result && !only_looks(rules, function);
    if (name_means(name, MEANING_PROGRESS) || results_name_success(type, result))
        return false;
    if (type->kind == TYPE_ENUM)
        return has_success_member(type);
    bool is_plain_int =
        type->is_signed && type->size == sizeof(int) && (!type->alias_of || type->is_system);
    if (!is_plain_int && !name_means(type->name, MEANING_STATUS_TYPE))
        return false;
    if (*name_status_code(api, 0))
        return result < 0 || (result && *name);
    if (result)
        return result < 0 || result == EINVAL;
    return !only_looks(rules, function) &&
           (api_select(api, api->constant_count, is_one_named_true)->count ||
            others_call_it_failure(rules, type, 0));
}

bool results_is_refusal(const struct rules *rules, const struct shared_run *run,
                        const struct stmt *call)
{
    int64_t result = (int64_t)results_event(run, call)->value;
    const struct function *function = call->function;
    if (has_success_rule(rules, function))
        return !rules_call_succeeded(rules, function, result);
    if (tells_latest_error(function) || name_means(function->name, MEANING_COMPARISON))
        return false;
    // As (size_t)-1.
    bool is_negative_size = !call->type->is_signed && result < 0 && result > -MOST_ERROR_CODE;
    if (is_negative_size || results_call_failed(rules, run, call))
        return true;
    // A getter has no other way to say that it had nothing to get.
    return gives_answer(rules, function) ? !result && results_event(run, call)->other == EINVAL
                                         : is_refusing_status(rules, function, result);
}

bool results_may_be_null(const struct rules *rules, const struct function *function)
{
    const struct type *type = function->result;
    const struct subject *subject = rules_of(rules, function);
    bool is_setting =
        type_is_callback(type) ||
        (type->kind == TYPE_POINTER && type->target->kind == TYPE_VOID && !subject->result.sort);
    if (is_setting && (name_means(function->name, MEANING_REPLACER) ||
                       (function->param_count == 1 && subject->usages[0].sort &&
                        name_means(function->name, MEANING_PROPERTY))))
        return true;
    return (!function->param_count && !subject->result.sort) || tells_latest_error(function) ||
           name_means(function->name, MEANING_RELEASE) ||
           (type->kind == TYPE_POINTER && name_means(type->target->name, MEANING_ERROR_GETTER) &&
            !name_means(function->name, MEANING_CONSTRUCTOR));
}
