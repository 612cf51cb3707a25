#include "prog/slot.h"

#include "prog/generate/lifetime.h"
#include "prog/value.h"

struct slot slot_of_argument(const struct rules *rules, struct stmt *call, uint32_t argument)
{
    return (struct slot){.type = call->function->params[argument].type,
                         .usage = &rules_of(rules, call->function)->usages[argument],
                         .user = call,
                         .operand = &call->operands[argument]};
}

// Whether a statement's own value is still what its object holds.
static bool is_spelt_out(const struct stmt *stmt)
{
    return stmt->kind == STMT_LOAD &&
           !(stmt->life.maker && (stmt->type->kind == TYPE_POINTER || type_is_integer(stmt->type)));
}

struct slot slot_of_object(struct stmt *stmt)
{
    return (struct slot){
        .type = stmt->type, .user = stmt, .value = is_spelt_out(stmt) ? &stmt->value : NULL};
}

struct stmt *slot_source(const struct slot *slot)
{
    if (slot->operand)
        return stmt_origin(*slot->operand);
    if (slot->object)
        return NULL;
    if (!slot->value || slot->value == &slot->user->value)
        return stmt_origin(slot->user);
    bool is_copy = slot->value->kind == VALUE_READ && !slot->value->place.step_count;
    return is_copy ? stmt_origin(slot->value->place.stmt) : NULL;
}

struct value *slot_value(const struct slot *slot)
{
    struct stmt *source = slot_source(slot);
    struct value *value = slot->value;
    if (source)
        value = is_spelt_out(source) ? &source->value : NULL;
    return value && value->kind != VALUE_READ ? value : NULL;
}

struct stmt *slot_pointee(const struct slot *slot)
{
    const struct value *value = slot_value(slot);
    return value && value->kind == VALUE_ADDRESS && !value->place.step_count ? value->place.stmt
                                                                             : NULL;
}

bool slot_is_null(const struct slot *slot)
{
    const struct value *value = slot_value(slot);
    return value && value->kind == VALUE_ZERO;
}

struct stmt *update_object(const struct stmt *update, uint32_t *field)
{
    const struct place *place = &update->place;
    struct stmt *object = place->stmt;
    if (place->step_count == 2 && place->steps[0] == 0 && object->type->kind == TYPE_POINTER)
        object = stmt_object(object);
    else if (place->step_count != 1)
        return NULL;
    *field = place->steps[place->step_count - 1];
    bool is_own = object->kind == STMT_LOAD && type_is_record(object->type);
    return is_own && *field < object->type->members->count ? object : NULL;
}

// Looks for what has become of a field since its struct was loaded. False if nothing has.
static bool step_to_changed_field(struct prog *prog, struct stmt *object, struct stmt *reader,
                                  struct slot *slot, uint32_t field)
{
    const struct stmt *since = object->life.last_use ? object->life.last_use : object;
    for (uint32_t i = reader->index; i-- > since->index;) {
        struct stmt *update = prog->stmts[i];
        uint32_t updated = 0;
        if (update->kind == STMT_UPDATE && !(update->flags & STMT_ADDRESS) &&
            update_object(update, &updated) == object && updated == field) {
            slot->user = update;
            slot->operand = &update->operands[0];
            return true;
        }
    }
    if (since == object)
        return false;
    slot->user = reader;
    slot->object = object;
    slot->field = field;
    return true;
}

// The load that spells out the slot's value.
static struct stmt *owner_of(const struct slot *slot)
{
    struct stmt *source = slot_source(slot);
    return source ? source : slot->user;
}

static bool step_inside(struct prog *prog, const struct rules *rules, struct stmt *reader,
                        struct slot *slot, uint32_t step)
{
    struct value *value = slot_value(slot);
    struct stmt *source = slot_source(slot);
    const struct subject *record = rules_of_record(rules, slot->type);
    struct slot next = {.type = type_step(slot->type, step),
                        .usage = record ? &record->usages[step] : NULL};
    if (!value || !next.type)
        return false;
    if (!(record && source && step_to_changed_field(prog, source, reader, &next, step))) {
        next.user = owner_of(slot);
        next.value = value_item(value, &prog->arena, step);
        // Setting a second member of a union would overwrite the first.
        if (!next.value || (slot->type->kind == TYPE_UNION && value_is_blank(next.value) &&
                            !value_is_blank(value)))
            return false;
    }
    *slot = next;
    return true;
}

uint32_t slot_elements(const struct slot *slot)
{
    const struct value *value = slot_value(slot);
    const struct stmt *object =
        slot->type->kind == TYPE_POINTER ? slot_pointee(slot) : slot_source(slot);
    uint32_t count = 0;
    if (slot->type->kind == TYPE_ARRAY && !(object && stmt_is_array(object)))
        count = slot->type->count || !value ? slot->type->count : value_length(value);
    else if (object && object->value.kind != VALUE_ROWS)
        count = (object->operand_count || usage_has(slot->usage, RULE_TERMINATED)) &&
                        stmt_is_array(object)
                    ? value_length(&object->value)
                    : stmt_count(object);
    return MIN_OF(count, SLOT_ELEMENTS);
}

bool slot_step(struct prog *prog, const struct rules *rules, struct stmt *reader, struct slot *slot,
               uint32_t step)
{
    if (!type_is_record(slot->type) && step >= slot_elements(slot))
        return false;
    if (slot->type->kind != TYPE_POINTER)
        return step_inside(prog, rules, reader, slot, step);
    const struct type *target = slot->type->target;
    struct stmt *object = slot_pointee(slot);
    struct slot next = slot_of_object(object);
    if (stmt_is_array(object) && !step_inside(prog, rules, reader, &next, step))
        return false;
    if (!type_accepts(target, next.type) || target->size != next.type->size)
        return false;
    *slot = next;
    return true;
}

bool slot_find(struct prog *prog, const struct rules *rules, struct stmt *call,
               const struct rule_path *path, struct slot *slot)
{
    if (path->depth == 0 || path->steps[0] >= call->operand_count)
        return false;
    *slot = slot_of_argument(rules, call, path->steps[0]);
    for (uint32_t i = 1; i < path->depth; i++)
        if (!slot_step(prog, rules, call, slot, path->steps[i] == STEP_EACH ? 0 : path->steps[i]))
            return false;
    return true;
}

struct value slot_blank(const struct slot *slot)
{
    if (slot->value)
        return (struct value){.type = slot->value->type, .bit_width = slot->value->bit_width};
    return (struct value){.type = slot->type};
}

struct hoist {
    struct prog *prog;
    const struct stmt *before;
    bool failed;
};

// Moves a load up, with the loads that it needs.
static void hoist(struct stmt **reference, void *context)
{
    struct hoist *job = context;
    struct stmt *stmt = *reference;
    if (job->failed || stmt->index < job->before->index)
        return;
    job->failed = stmt == job->before || stmt->kind != STMT_LOAD ||
                  (stmt->value.kind == VALUE_READ && stmt->value.place.step_count);
    stmt_visit(stmt, hoist, job);
    for (uint32_t i = stmt->index; !job->failed && i > job->before->index; i--) {
        struct stmt *displaced = job->prog->stmts[i - 1];
        job->prog->stmts[displaced->index = i] = displaced;
        job->prog->stmts[stmt->index = i - 1] = stmt;
    }
}

static bool bring_before(struct prog *prog, struct stmt *stmt, const struct stmt *before)
{
    struct hoist job = {prog, before, false};
    hoist(&stmt, &job);
    return !job.failed;
}

static void insert_update(struct prog *prog, struct slot *slot)
{
    uint32_t at = slot->user->index;
    struct stmt *update = prog_insert(prog, &at, STMT_UPDATE, 1);
    update->place =
        (struct place){slot->object, arena_copy(&prog->arena, &slot->field, sizeof slot->field), 1};
    slot->user = update;
    slot->operand = &update->operands[0];
    slot->object = NULL;
}

void slot_cast_address(struct prog *prog, uint32_t *at, struct value *value)
{
    if (value->kind != VALUE_ADDRESS || value->place.step_count)
        return;
    const struct stmt *object = value->place.stmt;
    const struct type *target = stmt_unit_type(object);
    if (target == value->type->target)
        return;
    struct value address = *value;
    address.type = api_pointer_to(prog->api, target, false);
    if (!type_accepts(value->type, address.type))
        value_set_reference(value, VALUE_READ, prog_insert_value(prog, at, &address));
}

bool slot_set(struct prog *prog, struct slot *slot, const struct value *value)
{
    if ((!slot->operand && !slot->value && !slot->object) ||
        (value->place.stmt && !bring_before(prog, value->place.stmt, slot->user)))
        return false;
    struct value cast;
    if (value->kind == VALUE_ADDRESS) {
        uint32_t at = slot->user->index;
        cast = *value;
        slot_cast_address(prog, &at, &cast);
        value = &cast;
    }
    if (slot->value) {
        *slot->value = *value;
        return true;
    }
    if (!slot->operand)
        insert_update(prog, slot);
    struct stmt *source = value->place.stmt;
    uint32_t at = slot->user->index;
    bool is_direct = source && value->kind == VALUE_READ && !value->place.step_count &&
                     type_accepts(slot->type, source->type);
    *slot->operand = is_direct ? source : prog_insert_value(prog, &at, value);
    return true;
}

bool slot_refer(struct prog *prog, struct slot *slot, enum value_kind kind, struct stmt *stmt)
{
    struct value value = slot_blank(slot);
    value_set_reference(&value, kind, stmt);
    return slot_set(prog, slot, &value);
}

struct stmt *slot_as_stmt(struct prog *prog, struct slot *slot, const struct stmt *before)
{
    struct stmt *source = slot_source(slot);
    if (!source && slot->value) {
        uint32_t at = slot->user->index;
        source = prog_insert_value(prog, &at, slot->value);
        value_set_reference(slot->value, VALUE_READ, source);
    }
    return source && bring_before(prog, source, before) ? source : NULL;
}
