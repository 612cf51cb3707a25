// Captures a call as it is entered.
#include "learn/record/capture/capture.h"

#include "base/hash.h"
#include "prog/value.h"

enum {
    LARGEST_COUNT = 1 << 16,
};

// The object whose twin `value` points to, if this call may take it from an earlier one instead.
static struct object *find_flow(const struct capture *capture, const struct value *value)
{
    for (uint32_t i = 0; value->kind == VALUE_ADDRESS && i < capture->object_count; i++)
        if (capture->objects[i]->twin && capture->objects[i]->twin->stmt == value->place.stmt)
            return capture->objects[i];
    return NULL;
}

static struct stmt *load_argument(struct capture *capture, const struct value *value,
                                  struct datum datum, const struct usage *usage)
{
    struct trace *trace = capture->trace;
    if (value->kind == VALUE_READ && !value->place.step_count &&
        type_accepts(value->type, value->place.stmt->type))
        return value->place.stmt;
    struct stmt *load = capture_load(capture, value);
    struct object *flow = find_flow(capture, value);
    struct stmt *number = type_is_integer(value->type)
                              ? products_find_number(capture, datum_bits(datum), usage)
                              : NULL;
    // An array's own length says more than where the number came from.
    if (value->kind != VALUE_INT &&
        !find_flow(capture, &(struct value){VALUE_ADDRESS, .place = value->place}))
        number = NULL;
    if ((flow || number) && !usage->sort)
        trace_note(trace, load)->plain = arena_copy(&trace->prog.arena, value, sizeof *value);
    if (number)
        value_set_reference(&load->value, VALUE_READ, number);
    if (flow) {
        value_set_reference(&load->value, VALUE_ADDRESS, flow->stmt);
        flow->flow = load;
    }
    return load;
}

static void add_call(struct capture *capture, struct stmt **operands, uint32_t extra_count)
{
    struct trace *trace = capture->trace;
    const struct function *function = capture->function;
    uint32_t at = trace->prog.count;
    struct stmt *call = capture->call = prog_insert_call(&trace->prog, &at, function, operands);
    if (extra_count)
        prog_set_extras(&trace->prog, call, operands + function->param_count, extra_count);
    ARENA_PUSH(&trace->prog.arena, trace->calls, trace->call_count, call);
    struct note *note = trace_note(trace, call);
    note->process = capture->process->number;
    note->ancestor = capture->process->parent ? capture->process->parent->number : note->process;
    note->place = hash_number(capture->message->frame.caller, function->hash);
    // An update counts only now that its call is sure to stay.
    for (uint32_t i = capture->first; i < call->index; i++) {
        struct stmt *update = trace->prog.stmts[i];
        if (update->kind != STMT_UPDATE)
            continue;
        trace_note(trace, update)->process = note->process;
        trace_add_changer(trace, update->place.stmt, update);
    }
}

void capture_enter(struct capture *capture)
{
    struct trace *trace = capture->trace;
    const struct function *function = capture->function;
    const struct subject *subject = capture->subject;
    uint32_t count = function->param_count, extra_count = 0;
    struct abi abi = abi_start(capture->remote, capture->message, function->result);
    struct datum data[LIMIT_ARGUMENTS];
    struct value values[LIMIT_ARGUMENTS];
    struct stmt *operands[LIMIT_ARGUMENTS + LIMIT_EXTRAS];
    bool wanted[LIMIT_ARGUMENTS];
    capture->first = trace->prog.count;
    capture->handles = arena_alloc(&capture->scratch, count * sizeof(struct product *));
    for (uint32_t i = 0; i < count; i++) {
        data[i] = abi_next(&abi, &capture->scratch, function->params[i].type);
        values[i] = (struct value){.type = data[i].type};
        wanted[i] = !function->params[i].is_va_list;
        if (type_is_integer(data[i].type) && datum_bits(data[i]) <= LARGEST_COUNT)
            capture->largest = MAX_OF(capture->largest, datum_bits(data[i]));
        uint64_t handle = data[i].type->kind == TYPE_POINTER ? datum_bits(data[i]) : 0;
        if (handle && subject->usages[i].pointee_kinds & RULE_BIT(RULE_RELEASE))
            handle = remote_word(capture->remote, handle);
        capture->handles[i] = products_at(capture->process, handle);
    }
    capture_list(capture, subject, data, values, wanted, count);
    for (uint32_t i = 0; i < count; i++)
        operands[i] = load_argument(capture, &values[i], data[i], &subject->usages[i]);
    extras_capture(capture, &abi, data, operands + count, &extra_count);
    if (capture->is_stray) {
        trace_truncate(trace, capture->first);
        trace->fates[function->id].calls[FATE_STRAY]++;
    } else {
        add_call(capture, operands, extra_count);
    }
}
