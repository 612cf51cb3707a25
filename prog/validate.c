// Checks a program's types, references and limits. The messages are for someone who wrote it by
// hand.
#include "base/words.h"
#include "prog/body.h"
#include "prog/loop.h"
#include "prog/rules/callback.h"
#include "prog/text/text.h"
#include "prog/value.h"

#include <string.h>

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

// The part of a path that follows no pointer must stay in its object, whatever the payload holds.
static bool own_steps_validate(const struct place *place, struct error *error)
{
    const struct stmt *owner = place->stmt;
    const struct type *type = owner->type;
    uint64_t offset = 0;
    for (uint32_t i = 0; i < place->step_count && type->kind != TYPE_POINTER; i++) {
        bool is_open = type->kind == TYPE_ARRAY && !type->count;
        if (is_open && i > 0)
            return error_set(error, "a path cannot enter a flexible array of the program's own");
        if (is_open && owner->value.kind == VALUE_STRING)
            return error_set(error, "a path cannot enter a string, whose length may change");
        offset += type_step_offset(type, place->steps[i]);
        type = type_step(type, place->steps[i]);
        if (is_open && (owner->operand_count ? offset + type->size > LIMIT_OBJECT_SIZE
                                             : place->steps[0] >= stmt_count(owner)))
            return error_set(error, "element %u is past the end of the array", place->steps[0]);
    }
    return true;
}

static bool place_validate(const struct place *place, bool is_address, struct error *error)
{
    if (place->step_count > LIMIT_NESTING)
        return error_set(error, "a path may have %d steps at most", LIMIT_NESTING);
    const struct type *type = place->stmt->type;
    const struct member *field = NULL;
    for (uint32_t i = 0; i < place->step_count; i++) {
        uint32_t step = place->steps[i];
        if (!type_step(type, step) || type_step_offset(type, step) > LIMIT_OBJECT_SIZE)
            return error_set(error, "the path leads nowhere in %s", type->name);
        field = type_step_field(type, step);
        type = type_step(type, step);
    }
    if (field && field->bit_width && is_address)
        return error_set(error, "%s is a bit-field, and has no address", field->name);
    if (field && field->bit_width && !type_is_integer(type))
        return error_set(error, "a path cannot end at a bit-field of %s", type->name);
    return own_steps_validate(place, error);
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
    if (!place_validate(&value->place, false, error))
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
    if (value_length(value) > LIMIT_VALUES)
        return error_set(error, "a list may have %d items at most", LIMIT_VALUES);
    uint32_t used = 0;
    for (uint32_t i = 0; i < value->count; i++) {
        const struct value *item = &value->items[i];
        bool is_end = type->kind == TYPE_STRUCT && i + 1 == value->count;
        const struct member *field = type_step_field(type, i);
        if (item->type != type_step(type, i) || item->bit_width != (field ? field->bit_width : 0))
            return error_set(error, "item %u does not belong in %s", i, type->name);
        if (!value_validate(prog, item, is_end ? room : NO_ROOM, depth + 1, error))
            return false;
        used += !value_is_blank(item);
    }
    if (type->kind == TYPE_UNION && used > 1)
        return error_set(error, "only one member of %s can be given", type->name);
    return true;
}

static bool is_bytes(const struct stmt *stmt)
{
    return stmt_is_array(stmt) && type_is_byte(stmt->type->target);
}

// What is written over must have no terminator to lose.
static bool is_room(const struct stmt *stmt)
{
    return is_bytes(stmt) && stmt->value.kind != VALUE_STRING;
}

static bool callback_validate(const struct value *value, struct error *error)
{
    const struct type *function = value->type->target;
    const struct stmt *object = value->place.stmt;
    unsigned kinds = callback_roles(function).cf_kinds;
    const char *name = value->type->name;
    switch (value->behaviour) {
    case CALLBACK_RETURN:
        return (type_is_integer(function->target) && is_integer(object)) ||
               error_set(error, "`returns` takes an integer, for a callback that gives one");
    case CALLBACK_READ:
        if (!(kinds & CALLFUZZ_READS))
            return error_set(error, "%s takes no buffer to fill", name);
        return is_bytes(object) || error_set(error, "a callback reads from an array of bytes");
    case CALLBACK_WRITE:
        if (!(kinds & CALLFUZZ_WRITES))
            return error_set(error, "%s takes no buffer with a size", name);
        return is_room(object) ||
               error_set(error, "a callback writes to an array of bytes that is not a string");
    case CALLBACK_ALLOCATE:
        return kinds & CALLFUZZ_ALLOCATES ||
               error_set(error, "%s does not take a size and give memory", name);
    default:
        if (wire_callback_needs(value->behaviour) & ~kinds)
            return error_set(error, "%s cannot be a callback that %s", name,
                             text_behaviour_names[value->behaviour]);
        return !wire_callback_shares(value->behaviour) || is_bytes(object) ||
               error_set(error, "a stream is an array of bytes");
    }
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
               type_is_byte(type->target) && value->count <= value->capacity &&
               !(value->count && memchr(value->bytes, 0, value->count));
    case VALUE_GROUP:
        return type_is_record(type) || type->kind == TYPE_ARRAY;
    case VALUE_ADDRESS:
        return points_at(prog->api, type, place_type(&value->place));
    case VALUE_CALLBACK:
        return type_is_callback(type) && value->behaviour < CALLBACK_BEHAVIOURS;
    case VALUE_END:
        return stmt_is_array(value->place.stmt) && !value->place.step_count &&
               points_at(prog->api, type, value->place.stmt->type);
    case VALUE_ROWS:
        return depth == 0 && type->kind == TYPE_ARRAY && !type->count &&
               type_holds_rows(type->target) && stmt_is_array(value->place.stmt) &&
               value->place.stmt->value.kind != VALUE_STRING && !value->place.step_count &&
               value->place.stmt->type->target->canon == type->target->target->canon;
    default:
        return value->kind == VALUE_ZERO || value->kind == VALUE_READ;
    }
}

// Whether it has the domain and the reference that its kind calls for.
static bool is_well_formed(const struct value *value)
{
    return value->kind < VALUE_KINDS &&
           (value->kind == VALUE_ZERO || value->domain <= value_traits[value->kind].last_domain) &&
           (value->place.stmt || !wire_value_refers(value->kind, value->domain, value->behaviour));
}

// `room` is how many elements an array with no count of its own may have.
static bool value_validate(const struct prog *prog, const struct value *value, uint64_t room,
                           unsigned depth, struct error *error)
{
    const struct type *type = value->type;
    if (!is_well_formed(value))
        return error_set(error, "a value of %s is malformed", type->name);
    if (value->kind == VALUE_ADDRESS && !place_validate(&value->place, true, error))
        return false;
    if (!kind_suits(prog, value, depth)) {
        if (value->kind == VALUE_ADDRESS)
            return error_set(error, "%s cannot point to %s", type->name,
                             place_type(&value->place)->name);
        if (value->kind == VALUE_ROWS)
            return error_set(error, "`rows` is for an array of pointers to numbers, and takes an "
                                    "array of such numbers that is not a string");
        return error_set(error, "this is no value for %s", type->name);
    }
    if (type->kind == TYPE_ARRAY && value_length(value) > (type->count ? type->count : room))
        return error_set(error, "the value is too long for its array");
    if ((value->kind == VALUE_BYTES && value->count >= LIMIT_FILE_SIZE) ||
        (value->kind == VALUE_STRING && value->capacity >= LIMIT_FILE_SIZE))
        return error_set(error, "a value must have fewer than %d bytes", LIMIT_FILE_SIZE);
    if (value->kind == VALUE_INT)
        return int_validate(value, error);
    if (value->kind == VALUE_CALLBACK)
        return callback_validate(value, error);
    if (value->kind == VALUE_READ)
        return read_validate(value, error);
    return value->kind != VALUE_GROUP || group_validate(prog, value, room, depth, error);
}

static bool object_validate(const struct stmt *stmt, const struct type *unit, struct error *error)
{
    if (unit->align > LIMIT_ALIGN)
        return error_set(error, "an object may have an alignment of %d at most", LIMIT_ALIGN);
    if (stmt_unit_size(stmt) * MAX_OF(stmt_count(stmt), 1) > LIMIT_OBJECT_SIZE)
        return error_set(error, "an object may have %d bytes at most", LIMIT_OBJECT_SIZE);
    return true;
}

// The binary form names a load's type by the stars on one that the header has.
static bool unit_validate(const struct api *api, const struct type *unit, struct error *error)
{
    if (!unit->size)
        return error_set(error, "%s has no size, so it cannot be loaded; get one from a call",
                         unit->name);
    unsigned stars = 0;
    for (; unit->kind == TYPE_POINTER && !unit->alias_of; unit = unit->target)
        stars++;
    if (stars > LIMIT_NESTING)
        return error_set(error, "a type may have %d stars at most", LIMIT_NESTING);
    return unit->id < api->header_type_count ||
           error_set(error, "the library does not use the type %s", unit->name);
}

static bool load_validate(const struct prog *prog, const struct stmt *stmt, struct error *error)
{
    const struct type *unit = stmt_unit_type(stmt);
    if (!unit_validate(prog->api, unit, error))
        return false;
    if (stmt->operand_count > (stmt->value.kind == VALUE_STRING ? 0 : LIMIT_FACTORS))
        return error_set(error, "a length may have %d factors at most", LIMIT_FACTORS);
    for (uint32_t i = 0; i < stmt->operand_count; i++)
        if (!is_integer(stmt->operands[i]))
            return error_set(error, "a length cannot be %s", stmt->operands[i]->type->name);
    uint64_t room = ANY_ROOM;
    if (stmt_is_array(stmt))
        room = stmt->operand_count ? ANY_ROOM / unit->size : stmt_count(stmt);
    return value_validate(prog, &stmt->value, room, 0, error) && object_validate(stmt, unit, error);
}

static bool passes_as(const struct type *type, const struct stmt *source)
{
    return !stmt_is_array(source) && type_accepts(type, source->type) &&
           stmt_unit_size(source) == source->type->size;
}

static bool extras_validate(const struct stmt *call, struct error *error)
{
    if (call->extra_count > LIMIT_EXTRAS)
        return error_set(error, "a call may have %d variable arguments at most", LIMIT_EXTRAS);
    for (uint32_t i = 0; i < call->extra_count; i++) {
        const struct type *type = call->operands[call->operand_count + i]->type;
        if (!type_is_integer(type) && type->kind != TYPE_POINTER &&
            !(type->kind == TYPE_FLOAT && type->size == sizeof(double)))
            return error_set(error,
                             "a variable argument is an integer, a pointer or a double, not %s",
                             type->name);
    }
    return true;
}

static bool call_validate(const struct stmt *stmt, struct error *error)
{
    const struct function *function = stmt->function;
    if (stmt->operand_count != function->param_count)
        return error_set(error, "%s takes %u argument%s, not %u", function->name,
                         function->param_count, plural(function->param_count), stmt->operand_count);
    for (uint32_t i = 0; i < stmt->operand_count; i++) {
        const struct stmt *argument = stmt->operands[i];
        if (!passes_as(function->params[i].type, argument))
            return error_set(error, "argument %u of %s is %s, not %s%s", i, function->name,
                             function->params[i].type->name, argument->type->name,
                             stmt_is_array(argument) ? "; load its address first" : "");
    }
    return extras_validate(stmt, error) && object_validate(stmt, stmt->type, error);
}

static bool update_validate(const struct prog *prog, const struct stmt *stmt, struct error *error)
{
    if (!place_validate(&stmt->place, false, error))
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

static bool leads_to_bytes(const struct stmt *stmt)
{
    const struct type *type = stmt->type;
    return (stmt_is_array(stmt) || type->kind == TYPE_POINTER) &&
           type_is_byte_or_void(type->target);
}

static bool may_be_same(const struct stmt *left, const struct stmt *right)
{
    if (left->type->kind == TYPE_FLOAT)
        return left->type->canon == right->type->canon && left->type->size <= sizeof(double);
    return (is_integer(left) && is_integer(right)) ||
           (!stmt_is_array(left) && leads_to_bytes(left) && leads_to_bytes(right));
}

static bool assert_validate(const struct stmt *stmt, struct error *error)
{
    const struct stmt *left = stmt->operands[0];
    const struct stmt *right = stmt->operands[stmt->operand_count - 1];
    bool pointers = left->type->kind == TYPE_POINTER && right->type->kind == TYPE_POINTER;
    if (stmt->variant == TEST_SAME)
        return may_be_same(left, right) ||
               error_set(error, "this test takes two numbers, two strings, or a pointer to bytes "
                                "and an array of them");
    if (stmt->variant == TEST_ALIKE)
        return pointers || error_set(error, "this test takes two pointers");
    if ((is_integer(left) && is_integer(right)) || (pointers && !wire_test_orders(stmt->variant)))
        return true;
    return error_set(error, "this test takes integers%s, not %s",
                     wire_test_orders(stmt->variant) ? "" : " or pointers",
                     (is_integer(left) ? right : left)->type->name);
}

static bool loop_validate(const struct stmt *loop, struct error *error)
{
    uint32_t length = loop_length(loop);
    if (length > LIMIT_BODY || loop->count > LIMIT_ROUNDS)
        return error_set(error, "a loop may have %d statements and %d rounds at most", LIMIT_BODY,
                         LIMIT_ROUNDS);
    for (uint32_t i = 0; i < length; i++)
        if (!stmt_traits[loop->operands[i]->kind].is_action ||
            (i + 1 == length && loop->operands[i]->kind != STMT_CALL))
            return error_set(error, "a loop repeats calls and updates, and ends with a call");
    const struct type *result = loop->operands[length - 1]->type;
    if (loop->variant == LOOP_UNTIL_CHANGED && !type_is_integer(result) &&
        result->kind != TYPE_POINTER)
        return error_set(error,
                         "`until changed` needs a last call that gives an integer or a pointer");
    if (!(loop->flags & STMT_FEEDS))
        return true;
    const struct stmt *array = loop->operands[length], *source = loop->operands[length + 1];
    return (is_room(array) && !array->operand_count && is_bytes(source) && array != source) ||
           error_set(
               error,
               "`feed` takes an array of bytes with a plain length, and another to fill it from");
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
    else if (!has_object(stmt) && !stmt_traits[check->user->kind].names_statements)
        check->wrong = "it refers to a statement that has no value";
}

// Whether it has the parts that its kind calls for. Only a fault in our own code breaks this.
static bool has_its_parts(const struct stmt *stmt)
{
    if (!wire_is_tag(stmt->kind, stmt->flags, stmt->variant) ||
        (stmt->extra_count && stmt->kind != STMT_CALL))
        return false;
    switch (stmt->kind) {
    case STMT_LOAD:
        return stmt->type && stmt->value.type == stmt->type && !stmt->value.bit_width &&
               (stmt_is_array(stmt) ? stmt->type->kind == TYPE_ARRAY && !stmt->type->count
                                    : !stmt->operand_count);
    case STMT_CALL:
        return stmt->function && stmt->type == stmt->function->result && stmt->variant < FAILURES &&
               (!stmt->variant || (stmt->count > 0 && stmt->count <= LIMIT_ROUNDS)) &&
               (!stmt->extra_count || function_takes_more(stmt->function));
    case STMT_REPEAT:
        return stmt->operand_count > (stmt->flags & STMT_FEEDS ? 2U : 0);
    case STMT_ENTER:
        return stmt->operand_count == 2;
    case STMT_ARGUMENT:
        return stmt->operand_count == 1 && stmt->element < LIMIT_VALUES;
    case STMT_UPDATE:
        return stmt->operand_count == 1;
    case STMT_ASSERT:
        return stmt->operand_count == (stmt->variant == TEST_NON_NULL ? 1 : 2);
    default:
        return stmt->type && stmt->operand_count == (stmt->flags & STMT_WRITE ? 0 : 1);
    }
}

static bool prolongs_failure(const struct prog *prog, const struct stmt *stmt)
{
    for (uint32_t i = 0; stmt->kind == STMT_REPEAT && i < stmt->operand_count; i++)
        if (stmt_has_failure(stmt->operands[i]))
            return true;
    return stmt->kind == STMT_ENTER && stmt->index &&
           stmt_has_failure(prog->stmts[stmt->index - 1]);
}

bool stmt_validate(const struct prog *prog, struct stmt *stmt, struct error *error)
{
    if (stmt->index >= LIMIT_STATEMENTS)
        return error_set(error, "a program may have %d statements at most", LIMIT_STATEMENTS);
    if (!has_its_parts(stmt))
        return error_set(error, "the statement is malformed");
    struct reference_check check = {prog, stmt, NULL};
    stmt_visit(stmt, check_reference, &check);
    check.wrong = check.wrong ? check.wrong : body_flaw(prog, stmt);
    if (!check.wrong && prolongs_failure(prog, stmt))
        check.wrong = "a call with a failure cannot be repeated or entered";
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
    case STMT_REPEAT:
        return loop_validate(stmt, error);
    case STMT_ARGUMENT:
        return object_validate(stmt, stmt->type, error);
    default:
        return true;
    }
}

bool prog_validate(const struct prog *prog, struct error *error)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (!stmt_validate(prog, prog->stmts[i], error))
            return error_set(error, "statement %u: %s", i, error ? error->text : "");
    return prog->count > 0 || error_set(error, "the program has no statement");
}
