// Judges a whole call: its handles, its result, and what it left in its arguments.
#include "api/lexicon.h"
#include "learn/experiment/results.h"
#include "prog/generate/lifetime.h"

#include <string.h>

// Whether the event's bytes hold a value of zeros at this offset. A struct's padding may be
// anything.
static bool is_blank(const struct shared_event *event, const struct type *type, size_t offset)
{
    static const uint8_t zeros[SHARED_EVENT_BYTES];
    if (type->kind != TYPE_STRUCT)
        return offset + type->size <= MIN_OF(event->size, sizeof zeros) &&
               memcmp(event->bytes + offset, zeros, type->size) == 0;
    for (uint32_t i = 0; i < type->members->count; i++)
        if (!is_blank(event, type->members->items[i].type, offset + type->members->items[i].offset))
            return false;
    return true;
}

// The size that goes with a null pointer to data is often left unset.
static bool is_empty_struct(const struct shared_event *event, const struct type *type)
{
    const struct members *fields = type->members;
    bool is_span = type->kind == TYPE_STRUCT && fields->count == 2 &&
                   type_is_data_pointer(fields->items[0].type) &&
                   type_is_integer(fields->items[1].type);
    return type_holds_pointers(type) && is_blank(event, is_span ? fields->items[0].type : type, 0);
}

static bool gives_nothing(const struct rules *rules, const struct stmt *call,
                          const struct shared_event *result)
{
    bool is_empty =
        call->type->kind == TYPE_POINTER ? !result->value : is_empty_struct(result, call->type);
    return is_empty && !results_may_be_null(rules, call->function);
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
        results_find_event(run, EVENT_WROTE, call, stmt_object(call->operands[i])->index);
    const struct shared_event *held =
        wrote ? wrote : results_find_event(run, EVENT_ARGUMENT, call, i);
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
        event = results_find_event(run, EVENT_WROTE, call, stmt_object(call->operands[i])->index);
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
        return is_first && type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER &&
                       (usage_takes_pointee(usage) || name_means(function->name, MEANING_TEARDOWN))
                   ? rules_sort(rules, type->target)
                   : NULL;
    // A later struct of the caller's is often optional, as for results, and so is a parent.
    bool is_needed = is_first || (usage->sort->is_opaque && !makes_sort(function, usage->sort));
    return is_needed ? usage->sort : NULL;
}

static uint32_t find_null_handle(const struct rules *rules, const struct shared_run *run,
                                 const struct stmt *call)
{
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct type *type = call->function->params[i].type;
        const struct shared_event *given = results_find_event(run, EVENT_ARGUMENT, call, i);
        if (!given || type->kind != TYPE_POINTER ||
            !results_needed_handle(rules, call->function, i))
            continue;
        bool is_behind = !rules_of(rules, call->function)->usages[i].sort;
        if (!given->value || (is_behind && is_blank(given, type->target, 0)))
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
        const struct shared_event *given = results_find_event(run, EVENT_ARGUMENT, call, i);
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
    if (type_is_integer(call->type) && results_is_refusal(rules, run, call))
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
    if (result->has_thrown)
        return (struct call_report){CALL_ERROR, STEP_RESULT, 0};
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
