// Checks a program's types, references and limits. The messages are for someone who wrote it by
// hand.
#include "prog/prog.h"
#include "prog/value.h"

// Arrays inside a struct end with it, so only the end of a whole object may be flexible.
#define NO_ROOM 0
#define ANY_ROOM LIMIT_OBJECT_SIZE

static bool has_object(const struct stmt *stmt)
{
    return stmt->type && stmt_unit_size(stmt) > 0;
}

static bool is_integer(const struct stmt *stmt)
{
    return type_is_integer(stmt->type);
}

static bool place_validate(const struct place *place, struct error *error)
{
    if (place->step_count > LIMIT_NESTING)
        return error_set(error, "a path may have %d steps at most", LIMIT_NESTING);
    if (!place_type(place))
        return error_set(error, "the path leads nowhere in %s", place->stmt->type->name);
    const struct stmt *owner = place->stmt;
    const struct type *type = owner->type;
    for (uint32_t i = 0; i < place->step_count && type->kind != TYPE_POINTER; i++) {
        bool is_open = type->kind == TYPE_ARRAY && !type->count;
        if (is_open && i > 0)
            return error_set(error, "a path cannot enter a flexible array of the program's own");
        if (is_open && !owner->operand_count && place->steps[0] >= stmt_count(owner))
            return error_set(error, "element %u is past the end of the array", place->steps[0]);
        if (is_open && owner->value.kind == VALUE_STRING)
            return error_set(error, "a path cannot enter a string, whose length may change");
        type = type_step(type, place->steps[i]);
    }
    return true;
}

static bool points_at(struct api *api, const struct type *pointer, const struct type *object)
{
    if (!type_is_data_pointer(pointer))
        return false;
    return type_accepts(pointer, api_pointer_to(api, object, false)) ||
           (object->kind == TYPE_ARRAY &&
            type_accepts(pointer, api_pointer_to(api, object->target, false)));
}

static bool int_validate(const struct value *value, struct error *error)
{
    bool is_signed = value->type->is_signed;
    if (value->bits != wire_extend(value->bits, value_width(value), is_signed))
        return error_set(error, "the number does not fit in %s", value->type->name);
    if (value->domain == DOMAIN_NON_ZERO && !value->bits)
        return error_set(error, "the number is 0, but is marked non_zero");
    if (value->domain == DOMAIN_RANGE && !(wire_in_order(value_min(value), value->low, is_signed) &&
                                           wire_in_order(value->low, value->bits, is_signed) &&
                                           wire_in_order(value->bits, value->high, is_signed) &&
                                           wire_in_order(value->high, value_max(value), is_signed)))
        return error_set(error, "the number is outside its range");
    return true;
}

// A cast between pointers is explicit enough when it is a load of its own.
static bool read_validate(const struct value *value, struct error *error)
{
    if (!place_validate(&value->place, error))
        return false;
    const struct type *from = place_type(&value->place);
    bool is_cast = value->type->kind == TYPE_POINTER && from->kind == TYPE_POINTER;
    if (is_cast || (type_accepts(value->type, from) && from->size > 0 &&
                    (value->place.step_count || from->size == stmt_unit_size(value->place.stmt))))
        return true;
    return error_set(error, "%s cannot be read as %s%s", from->name, value->type->name,
                     from->kind == TYPE_ARRAY ? "; take its address with &" : "");
}

static bool value_validate(const struct prog *prog, const struct value *value, uint64_t room,
                           unsigned depth, struct error *error);

static bool group_validate(const struct prog *prog, const struct value *value, uint64_t room,
                           unsigned depth, struct error *error)
{
    const struct type *type = value->type;
    if (depth >= LIMIT_NESTING)
        return error_set(error, "values may nest %d deep at most", LIMIT_NESTING);
    if (type_is_record(type) && value->count != type->members->count)
        return error_set(error, "the value does not have the fields of %s", type->name);
    uint32_t used = 0;
    for (uint32_t i = 0; i < value->count; i++) {
        const struct value *item = &value->items[i];
        bool is_end = type->kind == TYPE_STRUCT && i + 1 == value->count;
        if (item->type != type_step(type, i))
            return error_set(error, "item %u does not belong in %s", i, type->name);
        if (!value_validate(prog, item, is_end ? room : NO_ROOM, depth + 1, error))
            return false;
        used += !value_is_blank(item);
    }
    if (type->kind == TYPE_UNION && used > 1)
        return error_set(error, "only one member of %s can be given", type->name);
    return true;
}

static bool kind_suits(const struct prog *prog, const struct value *value, unsigned depth)
{
    const struct type *type = value->type;
    if (value->bit_width && !type_is_integer(type))
        return value->kind == VALUE_ZERO;
    switch (value->kind) {
    case VALUE_INT:
    case VALUE_LENGTH:
    case VALUE_SIZE:
        return type_is_integer(type);
    case VALUE_BYTES:
        return type_is_plain_data(type) && type->kind != TYPE_INT &&
               (type->kind == TYPE_ARRAY || value->count <= type->size);
    case VALUE_STRING:
        return depth == 0 && type->kind == TYPE_ARRAY && !type->count &&
               type_is_byte(type->target) && value->count <= value->capacity;
    case VALUE_GROUP:
        return type_is_record(type) || type->kind == TYPE_ARRAY;
    case VALUE_ADDRESS:
        return points_at(prog->api, type, place_type(&value->place));
    case VALUE_CALLBACK:
        return type_is_callback(type);
    default:
        return true;
    }
}

// `room` is how many elements an array with no count of its own may have.
static bool value_validate(const struct prog *prog, const struct value *value, uint64_t room,
                           unsigned depth, struct error *error)
{
    const struct type *type = value->type;
    if (value->kind == VALUE_ADDRESS && !place_validate(&value->place, error))
        return false;
    if (!kind_suits(prog, value, depth)) {
        if (value->kind == VALUE_ADDRESS)
            return error_set(error, "%s cannot point to %s", type->name,
                             place_type(&value->place)->name);
        return error_set(error, "this is no value for %s", type->name);
    }
    if (type->kind == TYPE_ARRAY && value_length(value) > (type->count ? type->count : room))
        return error_set(error, "the value is too long for its array");
    if (value->kind == VALUE_INT)
        return int_validate(value, error);
    if (value->kind == VALUE_READ)
        return read_validate(value, error);
    return value->kind != VALUE_GROUP || group_validate(prog, value, room, depth, error);
}

static bool load_validate(const struct prog *prog, const struct stmt *stmt, struct error *error)
{
    const struct type *unit = stmt_is_array(stmt) ? stmt->type->target : stmt->type;
    if (!unit->size)
        return error_set(error, "%s has no size, so it cannot be loaded; get one from a call",
                         unit->name);
    unsigned stars = 0;
    for (const struct type *type = unit; type->kind == TYPE_POINTER; type = type->target)
        stars++;
    if (stars > LIMIT_NESTING || unit->align > LIMIT_ALIGN)
        return error_set(error, "a type may have %d stars and an alignment of %d at most",
                         LIMIT_NESTING, LIMIT_ALIGN);
    if (stmt->operand_count > (stmt->value.kind == VALUE_STRING ? 0 : LIMIT_FACTORS))
        return error_set(error, "a length may have %d factors at most", LIMIT_FACTORS);
    for (uint32_t i = 0; i < stmt->operand_count; i++)
        if (!is_integer(stmt->operands[i]))
            return error_set(error, "a length cannot be %s", stmt->operands[i]->type->name);
    uint64_t room = ANY_ROOM / unit->size;
    if (stmt_is_array(stmt) && !stmt->operand_count)
        room = stmt_count(stmt);
    if (!value_validate(prog, &stmt->value, room, 0, error))
        return false;
    if (stmt_unit_size(stmt) * MAX_OF(stmt_count(stmt), 1) > LIMIT_OBJECT_SIZE)
        return error_set(error, "an object may have %d bytes at most", LIMIT_OBJECT_SIZE);
    return true;
}

static bool passes_as(const struct type *type, const struct stmt *source)
{
    return !stmt_is_array(source) && type_accepts(type, source->type) &&
           stmt_unit_size(source) == source->type->size;
}

static bool call_validate(const struct stmt *stmt, struct error *error)
{
    const struct function *function = stmt->function;
    if (stmt->operand_count != function->param_count)
        return error_set(error, "%s takes %u arguments, not %u", function->name,
                         function->param_count, stmt->operand_count);
    for (uint32_t i = 0; i < stmt->operand_count; i++) {
        const struct stmt *argument = stmt->operands[i];
        if (!passes_as(function->params[i].type, argument))
            return error_set(error, "argument %u of %s is %s, not %s%s", i, function->name,
                             function->params[i].type->name, argument->type->name,
                             stmt_is_array(argument) ? "; load its address first" : "");
    }
    return true;
}

static bool update_validate(const struct prog *prog, const struct stmt *stmt, struct error *error)
{
    if (!place_validate(&stmt->place, error))
        return false;
    const struct type *type = place_type(&stmt->place);
    const struct stmt *source = stmt->operands[0];
    if (!stmt->place.step_count && stmt_unit_size(stmt->place.stmt) != type->size)
        return error_set(error, "only a part of this %s can be updated", type->name);
    if (stmt->flags & STMT_ADDRESS ? points_at(prog->api, type, source->type)
                                   : passes_as(type, source))
        return true;
    return error_set(error, "%s cannot be stored in %s", source->type->name, type->name);
}

static bool assert_validate(const struct stmt *stmt, struct error *error)
{
    const struct stmt *left = stmt->operands[0];
    const struct stmt *right = stmt->operands[stmt->operand_count - 1];
    bool pointers = left->type->kind == TYPE_POINTER && right->type->kind == TYPE_POINTER;
    if ((is_integer(left) && is_integer(right)) || (pointers && stmt->variant <= TEST_NE))
        return true;
    return error_set(error, "this test takes integers%s, not %s",
                     stmt->variant <= TEST_NE ? " or pointers" : "",
                     (is_integer(left) ? right : left)->type->name);
}

struct reference_check {
    const struct prog *prog;
    const struct stmt *user;
    const char *wrong;
};

static void check_reference(struct stmt **reference, void *context)
{
    struct reference_check *check = context;
    const struct stmt *stmt = *reference;
    if (!stmt || stmt->index >= check->user->index || check->prog->stmts[stmt->index] != stmt)
        check->wrong = "it refers to a statement that does not come before it";
    else if (!has_object(stmt))
        check->wrong = "it refers to a statement that has no value";
}

bool stmt_validate(const struct prog *prog, struct stmt *stmt, struct error *error)
{
    if (stmt->index >= LIMIT_STATEMENTS)
        return error_set(error, "a program may have %d statements at most", LIMIT_STATEMENTS);
    struct reference_check check = {prog, stmt, NULL};
    stmt_visit(stmt, check_reference, &check);
    if (check.wrong)
        return error_set(error, "%s", check.wrong);
    switch (stmt->kind) {
    case STMT_LOAD:
        return load_validate(prog, stmt, error);
    case STMT_CALL:
        return call_validate(stmt, error);
    case STMT_UPDATE:
        return update_validate(prog, stmt, error);
    case STMT_ASSERT:
        return assert_validate(stmt, error);
    default:
        return true;
    }
}

bool prog_validate(const struct prog *prog, struct error *error)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (!stmt_validate(prog, prog->stmts[i], error))
            return error_set(error, "statement %u: %s", i, error ? error->text : "");
    return true;
}
