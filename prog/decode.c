// Gives a decoded binary program its types back.
#include "prog/binary.h"
#include "prog/body.h"
#include "prog/value.h"

#include <string.h>

struct lifter {
    struct prog *prog;
    const struct wire *wire;
    const struct wire_value *next; // The next value of the statement in hand.
    uint32_t items;                // Made so far, in all groups.
};

static struct place lift_place(struct lifter *lifter, const struct wire_place *from)
{
    struct place place = {lifter->prog->stmts[from->stmt], NULL, from->step_count};
    if (from->step_count)
        place.steps = arena_alloc(&lifter->prog->arena, from->step_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < from->step_count; i++)
        place.steps[i] = from->steps[i].member;
    return place;
}

static bool lift_value(struct lifter *lifter, struct value *value);

// The index of the last child of the group whose children start at `child`.
static uint32_t last_member(const struct wire_value *child, uint32_t children)
{
    uint32_t last = 0;
    for (uint32_t i = 0; i < children; i++) {
        last = MAX_OF(last, child->member);
        for (uint32_t pending = 1; pending > 0; child++)
            pending += child->children - 1;
    }
    return last;
}

static bool lift_group(struct lifter *lifter, struct value *value, uint32_t children)
{
    if (!type_is_record(value->type) && value->type->kind != TYPE_ARRAY)
        return false;
    uint32_t count = type_is_record(value->type) ? value->type->members->count
                                                 : last_member(lifter->next, children) + 1;
    lifter->items += count;
    if (lifter->items > LIMIT_ITEMS)
        return false;
    value_set_group(value, &lifter->prog->arena, count);
    for (uint32_t i = 0; i < children; i++) {
        uint32_t member = lifter->next->member;
        if (member >= value->count || !lift_value(lifter, &value->items[member]))
            return false;
    }
    return true;
}

static bool lift_value(struct lifter *lifter, struct value *value)
{
    const struct wire_value *from = lifter->next++;
    value_set_zero(value);
    if (from->kind == VALUE_GROUP)
        return lift_group(lifter, value, from->children);
    if (from->kind == VALUE_BYTES || from->kind == VALUE_STRING)
        value_set_bytes(value, &lifter->prog->arena, from->bytes, from->size);
    value->kind = from->kind;
    value->domain = from->domain;
    value->behaviour = from->behaviour;
    value->capacity = from->capacity;
    value->bits = from->bits;
    value->low = from->low;
    value->high = from->high;
    if (wire_value_refers(from->kind, from->domain, from->behaviour))
        value->place = lift_place(lifter, &from->place);
    return true;
}

static bool lift_load(struct lifter *lifter, const struct wire_stmt *from, struct stmt *stmt)
{
    struct api *api = lifter->prog->api;
    const struct type *type =
        table_get(&api->types_by_hash, lifter->wire->symbols[from->symbol].hash);
    if (!type)
        return false;
    for (uint64_t stars = from->pointers; stars; stars >>= 2)
        type = api_pointer_to(api, type, (stars & 3) == 2);
    stmt->type = stmt->value.type = stmt_is_array(stmt) ? api_array_of(api, type, 0) : type;
    stmt->count = from->count;
    lifter->next = from->values;
    return lift_value(lifter, &stmt->value);
}

static bool lift_argument(const struct wire_stmt *from, struct stmt *stmt)
{
    const struct stmt *enter = stmt->operands[0];
    stmt->count = from->argument.parameter;
    stmt->element = from->argument.element;
    if (type_is_callback(body_callback(enter)->type))
        stmt->type =
            body_argument_type(body_signature(enter), stmt->count, stmt->flags & STMT_ELEMENT);
    return stmt->type;
}

static bool lift_stmt(struct lifter *lifter, const struct wire_stmt *from)
{
    struct prog *prog = lifter->prog;
    uint32_t at = prog->count;
    if (from->kind == STMT_FILE) {
        struct stmt *contents = from->operand_count ? prog->stmts[from->operands[0]] : NULL;
        return prog_insert_file(prog, &at, from->variant, contents);
    }
    struct stmt *stmt = prog_insert(prog, &at, from->kind, from->operand_count + from->extra_count);
    stmt->operand_count = from->operand_count;
    stmt->extra_count = from->extra_count;
    stmt->count = from->kind == STMT_REPEAT ? from->count : from->failing;
    stmt->flags = from->flags;
    stmt->variant = from->variant;
    for (uint32_t i = 0; i < from->operand_count + from->extra_count; i++)
        stmt->operands[i] = prog->stmts[from->operands[i]];
    if (from->kind == STMT_LOAD)
        return lift_load(lifter, from, stmt);
    if (from->kind == STMT_ARGUMENT)
        return lift_argument(from, stmt);
    if (stmt_traits[from->kind].has_place)
        stmt->place = lift_place(lifter, &from->place);
    if (from->kind != STMT_CALL)
        return true;
    stmt->function =
        table_get(&prog->api->functions_by_hash, lifter->wire->symbols[from->symbol].hash);
    stmt->type = stmt->function ? stmt->function->result : NULL;
    return stmt->function;
}

#define OTHER_BUILD "it was made for another library, or another version of this one"

static bool check_symbol(const struct api *api, const struct wire_symbol *symbol,
                         struct error *error)
{
    const struct function *function = table_get(&api->functions_by_hash, symbol->hash);
    const struct type *type = table_get(&api->types_by_hash, symbol->hash);
    if (!function && !type)
        return error_set(
            error, "the program names a function or type that is not in api.json; " OTHER_BUILD);
    if (symbol->shape && symbol->shape != (function ? function->shape : type->shape))
        return error_set(error, "the program expects a different %s; " OTHER_BUILD,
                         function ? function->name : type->name);
    return true;
}

bool binary_has_magic(const uint8_t *data, size_t size)
{
    return size >= WIRE_MAGIC_SIZE && memcmp(data, WIRE_MAGIC, WIRE_MAGIC_SIZE) == 0;
}

bool binary_decode(struct prog *prog, const uint8_t *data, size_t size, struct error *error)
{
    static struct wire wire; // Megabytes, of which a program touches a few pages.
    prog_clear(prog);
    enum wire_status status = wire_decode(&wire, data, size);
    if (status == WIRE_NEWER)
        return error_set(
            error, "the program has format version %u, from a newer callfuzz; upgrade to use it",
            data[WIRE_MAGIC_SIZE]);
    if (status != WIRE_OK)
        return error_set(error,
                         "the program is damaged: it was cut short, or edited outside its payload; "
                         "to change a program, edit the text that `callfuzz show` prints");
    for (uint32_t i = 0; i < wire.symbol_count; i++)
        if (!check_symbol(prog->api, &wire.symbols[i], error))
            return false;
    struct lifter lifter = {.prog = prog, .wire = &wire};
    for (uint32_t i = 0; i < wire.stmt_count; i++)
        if (!lift_stmt(&lifter, &wire.stmts[i]))
            return error_set(error, "statement %u does not suit its type; " OTHER_BUILD, i);
    return prog_validate(prog, error);
}
