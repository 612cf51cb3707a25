#include "learn/experiment/results.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "prog/generate/lifetime.h"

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

static const struct shared_event *find_event(const struct shared_run *run, enum event_kind kind,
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
    return find_event(run, EVENT_RESULT, call, call->index);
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
    if (type->kind == TYPE_BOOL || name_means(type->name, MEANING_TRUTH))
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

static bool is_error(const struct rules *rules, const struct shared_run *run,
                     const struct stmt *call, int64_t result)
{
    const struct function *function = call->function;
    if (has_success_rule(rules, function))
        return !rules_call_succeeded(rules, function, result);
    if (tells_latest_error(function) || name_means(function->name, MEANING_COMPARISON))
        return false;
    // As (size_t)-1.
    bool is_negative_size = !call->type->is_signed && result < 0 && result > -MOST_ERROR_CODE;
    return is_negative_size || results_call_failed(rules, run, call) ||
           (!gives_answer(rules, function) && is_refusing_status(rules, function, result));
}

// Whether a null result is an answer: no error, nothing left, or a setting that was never made.
static bool may_give_null(const struct rules *rules, const struct function *function)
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

static bool is_all_zero(const struct shared_event *event, size_t size)
{
    static const uint8_t zeros[SHARED_EVENT_BYTES];
    return size <= MIN_OF(event->size, sizeof zeros) && memcmp(event->bytes, zeros, size) == 0;
}

static bool gives_nothing(const struct rules *rules, const struct stmt *call,
                          const struct shared_event *result)
{
    bool is_empty = call->type->kind == TYPE_POINTER
                        ? !result->value
                        : type_holds_pointers(call->type) && is_all_zero(result, call->type->size);
    return is_empty && !may_give_null(rules, call->function);
}

static bool is_for_errors(const struct function *function, uint32_t i)
{
    const struct param *param = &function->params[i];
    return type_is_data_pointer(param->type) && type_is_integer(param->type->target) &&
           !type_is_byte(param->type->target) && name_means(param->name, MEANING_STATUS) &&
           !name_means(function->name, MEANING_ERROR_GETTER);
}

// The code that the call left in an argument for errors, or 0. Some functions do nothing while that
// holds one from before, and return it.
static int64_t code_in_argument(const struct shared_run *run, const struct stmt *call, uint32_t i)
{
    if (!is_for_errors(call->function, i))
        return 0;
    const struct type *type = call->function->params[i].type->target;
    const struct shared_event *wrote =
        find_event(run, EVENT_WROTE, call, stmt_object(call->operands[i])->index);
    const struct shared_event *held = wrote ? wrote : find_event(run, EVENT_ARGUMENT, call, i);
    int32_t code = 0;
    if (held && held->size >= sizeof code && type->size == sizeof code)
        memcpy(&code, held->bytes, sizeof code);
    bool is_new = wrote || code == (int64_t)results_event(run, call)->value;
    return is_new && !results_name_success(type, code) ? code : 0;
}

// Whether the call was given somewhere to put a new handle.
static bool is_handle_slot(const struct stmt *call, uint32_t i)
{
    const struct stmt *object = stmt_object(call->operands[i]);
    return object->life.maker == call && object->life.sort && object->type->kind == TYPE_POINTER &&
           !name_means(call->function->params[i].name, MEANING_STATUS) &&
           !name_means(object->life.sort->name, MEANING_ERROR_GETTER);
}

// The event of the handle that the call gave, by its result or through an argument; else NULL.
// `*slot` becomes an argument that was meant for one.
static const struct shared_event *find_product(const struct shared_run *run,
                                               const struct stmt *call, uint32_t *slot)
{
    const struct shared_event *event = results_event(run, call);
    if (call->life.sort && call->type->kind == TYPE_POINTER && event && event->value)
        return event;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        if (!is_handle_slot(call, i))
            continue;
        *slot = i;
        event = find_event(run, EVENT_WROTE, call, stmt_object(call->operands[i])->index);
        if (event && event->value)
            return event;
    }
    return NULL;
}

static bool makes_sort(const struct function *function, const struct sort *sort)
{
    for (uint32_t i = 0; i < sort->producer_count; i++)
        if (sort->producers[i].function == function)
            return true;
    return false;
}

const struct sort *results_needed_handle(const struct rules *rules, const struct function *function,
                                         uint32_t argument)
{
    const struct usage *usages = rules_of(rules, function)->usages, *usage = &usages[argument];
    const struct type *type = function->params[argument].type;
    bool is_first = true;
    for (uint32_t i = 0; i < argument; i++)
        is_first &= !usages[i].sort;
    if (usage_has(usage, RULE_NULL) || usage_has(usage, RULE_OPTIONAL))
        return NULL;
    if (!usage->sort)
        return is_first && type->kind == TYPE_POINTER && usage_takes_pointee(usage)
                   ? rules_sort(rules, type->target)
                   : NULL;
    // A later struct of the caller's is often optional, as for results, and so is a parent.
    bool is_optional = !usage->sort->is_opaque || makes_sort(function, usage->sort);
    return is_first || !is_optional ? usage->sort : NULL;
}

static uint32_t find_null_handle(const struct rules *rules, const struct shared_run *run,
                                 const struct stmt *call)
{
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct type *type = call->function->params[i].type;
        const struct shared_event *given = find_event(run, EVENT_ARGUMENT, call, i);
        if (!given || type->kind != TYPE_POINTER ||
            !results_needed_handle(rules, call->function, i))
            continue;
        bool is_behind = !rules_of(rules, call->function)->usages[i].sort;
        if (!given->value || (is_behind && is_all_zero(given, type->target->size)))
            return i;
    }
    return STEP_RESULT;
}

// With no result, and NULL for where its status or its handle goes, a call shows nothing.
static uint32_t find_null_output(const struct rules *rules, const struct shared_run *run,
                                 const struct stmt *call)
{
    for (uint32_t i = 0; call->function->result->kind == TYPE_VOID && i < call->operand_count;
         i++) {
        const struct type *type = call->function->params[i].type;
        const struct shared_event *given = find_event(run, EVENT_ARGUMENT, call, i);
        const struct sort *sort = type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER
                                      ? rules_sort(rules, type->target)
                                      : NULL;
        if (given && !given->value &&
            !usage_has(&rules_of(rules, call->function)->usages[i], RULE_NULL) &&
            (is_for_errors(call->function, i) || (sort && makes_sort(call->function, sort) &&
                                                  !name_means(sort->name, MEANING_ERROR_GETTER))))
            return i;
    }
    return STEP_RESULT;
}

// The rest of the program then ran inside the callback, so the call had no chance to return.
static bool has_called_back(const struct prog *prog, const struct shared_run *run,
                            const struct stmt *call)
{
    uint32_t next = call->index + 1;
    return next < prog->count && prog->stmts[next]->kind == STMT_ENTER &&
           (run->outcome == OUTCOME_DONE ||
            (run->statement > next && run->statement < prog->count));
}

static bool leaves_on_purpose(const struct shared_run *run, const struct stmt *call)
{
    return outcome_info[run->outcome].leaves_call && run->statement == call->index &&
           (call->function->noreturn || name_means(call->function->name, MEANING_THROWER));
}

static struct call_report report_return(const struct rules *rules, const struct shared_run *run,
                                        const struct stmt *call, const struct shared_event *result)
{
    for (uint32_t i = 0; i < call->operand_count; i++) {
        int64_t code = code_in_argument(run, call, i);
        if (code)
            return (struct call_report){CALL_ERROR, i, code};
    }
    if (type_is_integer(call->type) && is_error(rules, run, call, (int64_t)result->value))
        return (struct call_report){CALL_ERROR, STEP_RESULT, (int64_t)result->value};
    return (struct call_report){gives_nothing(rules, call, result) ? CALL_NOTHING : CALL_WORKED,
                                STEP_RESULT, 0};
}

struct call_report results_report(const struct rules *rules, struct prog *prog,
                                  const struct shared_run *run, struct stmt *call)
{
    const struct shared_event *result = results_event(run, call);
    bool is_entered = has_called_back(prog, run, call);
    if (!result && !is_entered &&
        (run->outcome == OUTCOME_REFUSED || run->statement != call->index ||
         outcome_info[run->outcome].skips_call))
        return (struct call_report){CALL_NOT_MADE, STEP_RESULT, 0};
    lifetime_until(prog, rules, call->index + 1);
    uint32_t slot = STEP_RESULT, null = find_null_handle(rules, run, call);
    const struct shared_event *product = find_product(run, call, &slot);
    // A handle that a maker does without, such as a parent or its options, was optional.
    bool has_made = product && product->origin == ORIGIN_HEAP && product->other == call->index;
    if (null == STEP_RESULT && !product)
        null = find_null_output(rules, run, call);
    if (null != STEP_RESULT && !has_made)
        return (struct call_report){CALL_NULL_HANDLE, null, 0};
    if (!result)
        return (struct call_report){is_entered || leaves_on_purpose(run, call) ? CALL_WORKED
                                                                               : CALL_NO_RETURN,
                                    STEP_RESULT, 0};
    struct call_report report = report_return(rules, run, call, result);
    if (report.end == CALL_WORKED && slot != STEP_RESULT && !product)
        return (struct call_report){CALL_NOTHING, slot, 0};
    return report;
}

bool results_call_worked(const struct rules *rules, struct prog *prog, const struct shared_run *run,
                         struct stmt *call)
{
    return results_report(rules, prog, run, call).end == CALL_WORKED;
}
