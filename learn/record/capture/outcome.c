// Notes what a call has made and changed, once it is over.
#include "learn/record/capture/capture.h"

#include "base/hash.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"

#include <string.h>

enum {
    LONGEST_GAP = 16, // Of unchanged bytes within what a call writes.
};

// How far the changes go that start within the object. Its neighbours may have changed too.
static uint32_t extent_of_change(const struct object *object, const uint8_t *now)
{
    uint64_t sure = stmt_count(object->stmt) * stmt_unit_size(object->stmt);
    bool may_be_longer = type_is_byte(stmt_unit_type(object->stmt));
    uint32_t end = 0;
    for (uint32_t i = 0; i < object->size && (i < sure || (may_be_longer && i < end + LONGEST_GAP));
         i++)
        end = now[i] != object->seen[i] ? i + 1 : end;
    return end;
}

// The argument that points straight at an object, if any does.
static const struct usage *usage_of(const struct capture *capture, const struct stmt *object,
                                    bool *is_const)
{
    *is_const = false;
    for (uint32_t i = 0; i < capture->call->operand_count; i++) {
        if (stmt_object(capture->call->operands[i]) == object) {
            *is_const = capture->function->params[i].type->const_target;
            return &capture->subject->usages[i];
        }
    }
    return NULL;
}

// A pointer that the call has set is its product. What the variable held before is of no account,
// unless the call has only moved it on.
static void note_output(struct capture *capture, struct object *object, const uint8_t *now,
                        const struct usage *usage)
{
    struct stmt *stmt = object->stmt;
    struct datum datum = {stmt->type, now, 0};
    if (stmt->type->kind == TYPE_POINTER) {
        uint64_t old = datum_bits((struct datum){stmt->type, object->seen, 0});
        bool is_moved =
            stmt->value.kind == VALUE_ADDRESS && datum_bits(datum) - old <= LIMIT_FILE_SIZE;
        if (!datum_bits(datum) || is_moved)
            return;
        if (!usage_takes_pointee(usage))
            value_set_zero(&stmt->value);
    }
    struct usage pointee = {.name = "",
                            .sort = usage ? usage->pointee_sort : NULL,
                            .kinds = usage ? usage->pointee_kinds : 0};
    products_add(capture, stmt, datum, &pointee);
}

// A call that overwrites a variable was not taking what that held. Nor was one that overwrites a
// buffer, unless it is another round of the same loop.
static struct object *settle_flow(struct capture *capture, struct object *object,
                                  const uint8_t *now)
{
    struct trace *trace = capture->trace;
    struct object *twin = object->twin;
    struct stmt *flow = object->flow;
    object->twin = NULL;
    object->flow = NULL;
    bool is_overwritten =
        extent_of_change(object, now) &&
        (!stmt_is_array(object->stmt) || object->place != trace_note(trace, capture->call)->place);
    if (!twin || (flow && !is_overwritten))
        return object;
    if (flow && trace_note(trace, flow)->plain) {
        flow->value = *trace_note(trace, flow)->plain;
        trace_note(trace, flow)->plain = NULL;
    }
    return twin;
}

static uint8_t *read_again(struct capture *capture, const struct object *object)
{
    uint8_t *now = arena_copy(&capture->scratch, object->seen, object->size);
    remote_read(capture->remote, object->address, now, object->size);
    return now;
}

static void note_object(struct capture *capture, struct object *object)
{
    struct process *process = capture->process;
    object = object->twin ? settle_flow(capture, object, read_again(capture, object)) : object;
    struct stmt *stmt = object->stmt;
    uint8_t *now = read_again(capture, object);
    bool is_const = false, is_linked = type_holds_pointers(stmt_unit_type(stmt));
    const struct usage *usage = usage_of(capture, stmt, &is_const);
    if (is_linked)
        relays_restore(capture, object->address, now, object->size);
    uint32_t written = is_const ? 0 : extent_of_change(object, now);
    // A struct with pointers may lead to more that has changed.
    bool is_state = usage && !is_const && is_linked && stmt->type->kind == TYPE_STRUCT;
    struct note *note = trace_note(process->trace, stmt);
    if (written && !stmt_is_array(stmt) && !type_is_record(stmt->type))
        note_output(capture, object, now, usage);
    if (written || is_state) {
        note->is_written = true;
        note->maker = note->maker ? note->maker : capture->call;
        object->place =
            object->place ? object->place : trace_note(process->trace, capture->call)->place;
        object->written = MAX_OF(object->written, written);
        trace_add_changer(process->trace, stmt, capture->call);
        table_put(&process->objects, hash_number(object->address, 0), object);
    }
    object->is_released = usage_has(usage, RULE_RELEASE);
    if (is_state)
        products_add_struct(process, stmt, object->address);
    memcpy(object->seen, now, object->size);
}

static void note_handles(struct capture *capture)
{
    struct trace *trace = capture->trace;
    for (uint32_t i = 0; i < capture->function->param_count; i++) {
        struct stmt *object = stmt_object(capture->call->operands[i]);
        // A field of a struct that a call gave stands for that struct.
        if (object->kind == STMT_LOAD && object->value.kind == VALUE_READ)
            object = object->value.place.stmt;
        // To leave a release out only leaks, and the rules take it for the end of every relative.
        if (!(capture->subject->kinds & RULE_BIT(RULE_RELEASE)) &&
            trace_note(trace, object)->is_handle &&
            !capture->function->params[i].type->const_target)
            trace_add_changer(trace, object, capture->call);
    }
}

// The call's own loads count by their contents, unless it writes over those.
static uint64_t hash_operand(struct capture *capture, const struct stmt *stmt, uint64_t hash);

static uint64_t hash_value(struct capture *capture, const struct value *value, uint64_t hash)
{
    hash = hash_number(value->bits, hash + value->kind);
    if (value->bytes)
        hash = hash_bytes(value->bytes, value->count, hash);
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        hash = hash_value(capture, &value->items[i], hash);
    if (value->place.step_count)
        hash = hash_bytes(value->place.steps, value->place.step_count * sizeof(uint32_t), hash);
    return value->place.stmt ? hash_operand(capture, value->place.stmt, hash) : hash;
}

static uint64_t hash_operand(struct capture *capture, const struct stmt *stmt, uint64_t hash)
{
    if (stmt->index < capture->first || stmt->kind != STMT_LOAD)
        return hash_number(stmt->index, hash);
    bool is_room = trace_note(capture->trace, stmt)->is_written && !type_holds_pointers(stmt->type);
    return is_room ? hash + 1 : hash_value(capture, &stmt->value, hash);
}

static uint64_t likeness_of(struct capture *capture)
{
    struct stmt *call = capture->call;
    struct trace *trace = capture->trace;
    uint64_t hash = trace_note(trace, call)->place;
    bool makes = trace_note(trace, call)->is_handle;
    for (uint32_t i = 0; i < call->operand_count + call->extra_count; i++) {
        const struct note *note = trace_note(trace, stmt_object(call->operands[i]));
        makes |= note->is_handle && note->maker == call;
        hash = hash_operand(capture, call->operands[i], hash);
    }
    return makes || capture->has_updates ? 0 : hash | 1;
}

void capture_abandon(struct capture *capture)
{
    for (uint32_t i = 0; i < capture->object_count; i++) {
        struct object *object = capture->objects[i];
        object->twin = NULL;
        object->flow = NULL;
    }
    arena_free(&capture->scratch);
}

// A call that is left out still makes things, which must not be taken for older ones.
static void note_stray(struct capture *capture, struct datum result)
{
    for (uint32_t i = 0; i < capture->object_count; i++) {
        const struct object *object = capture->objects[i];
        uint8_t *now = read_again(capture, object);
        if (type_holds_pointers(stmt_unit_type(object->stmt)))
            relays_restore(capture, object->address, now, object->size);
        if (object->stmt->type->kind == TYPE_POINTER &&
            memcmp(now, object->seen, object->size) != 0)
            products_add(capture, NULL, (struct datum){object->stmt->type, now, 0},
                         &(struct usage){.name = ""});
    }
    products_add(capture, NULL, result, &capture->subject->result);
}

void capture_leave(struct capture *capture)
{
    struct process *process = capture->process;
    struct datum result = abi_result(&process->remote, capture->message, &capture->scratch,
                                     capture->function->result);
    products_note_use(capture);
    if (capture->call) {
        struct note *note = trace_note(process->trace, capture->call);
        note->has_returned = true;
        note->result = datum_bits(result);
        note_handles(capture);
        for (uint32_t i = 0; i < capture->object_count; i++)
            note_object(capture, capture->objects[i]);
        products_add(capture, capture->call, result, &capture->subject->result);
        note->likeness = likeness_of(capture);
    } else {
        note_stray(capture, result);
    }
    capture_abandon(capture);
}
