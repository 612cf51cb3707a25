// Writes the binary form. Each function mirrors one in protocol/wire.c.
#include "base/hash.h"
#include "prog/binary.h"
#include "prog/body.h"
#include "prog/value.h"

#include <string.h>

enum {
    VARINT_SIZE = 10,
    SYMBOL_SIZE = WIRE_NAME_SIZE + VARINT_SIZE,
};

struct encoder {
    struct buffer stmts, payload;
    struct wire_symbol symbols[LIMIT_STATEMENTS];
    uint32_t symbol_count;
    uint32_t values, steps, operands, items;
    bool too_large;
};

static uint8_t *write_varint(uint8_t *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out++ = (uint8_t)number;
    return out;
}

static inline void put(struct encoder *encoder, uint64_t number)
{
    struct buffer *out = &encoder->stmts;
    if (out->capacity - out->size <= VARINT_SIZE)
        buffer_reserve(out, VARINT_SIZE);
    out->size = (size_t)(write_varint(out->data + out->size, number) - out->data);
}

static void put_byte(struct encoder *encoder, uint8_t byte)
{
    if (byte < 0x80)
        put(encoder, byte);
    else
        buffer_append(&encoder->stmts, &byte, 1);
}

static void put_signed(struct encoder *encoder, uint64_t number)
{
    put(encoder, number << 1 ^ (0 - (number >> 63)));
}

static uint32_t symbol(struct encoder *encoder, uint64_t hash, uint32_t shape)
{
    uint32_t i = 0;
    while (i < encoder->symbol_count && encoder->symbols[i].hash != hash)
        i++;
    if (i == LIMIT_STATEMENTS) {
        encoder->too_large = true;
        return 0;
    }
    if (i == encoder->symbol_count)
        encoder->symbols[encoder->symbol_count++] = (struct wire_symbol){hash, 0};
    encoder->symbols[i].shape |= shape;
    return i;
}

// Records that the program has this type's layout built into it.
static void rely_on(struct encoder *encoder, const struct type *type)
{
    while (type->kind == TYPE_ARRAY)
        type = type->target;
    if (type_is_record(type) && type->size)
        symbol(encoder, type->canon->hash, type->shape);
}

static void put_cell(struct encoder *encoder, const struct type *type, const struct member *field)
{
    // A bool goes as one bit, so that no edit of the payload can make it anything but 0 or 1.
    unsigned width = field && field->bit_width ? field->bit_width : type->kind == TYPE_BOOL;
    bool is_bits = width && type_is_integer(type);
    put(encoder, (uint64_t)(is_bits ? width : type->size) << 3 | is_bits << 2 | type_class(type));
    if (is_bits)
        put(encoder, field ? field->bit_offset : 0);
}

static void put_place(struct encoder *encoder, const struct place *place, bool is_address)
{
    put(encoder, place->stmt->index);
    put(encoder, place->step_count);
    encoder->steps += place->step_count;
    const struct type *type = place->stmt->type;
    const struct member *field = NULL;
    for (uint32_t i = 0; i < place->step_count; i++) {
        uint32_t step = place->steps[i];
        put(encoder, (uint64_t)step << 1 | (type->kind == TYPE_POINTER));
        put(encoder, type_step_offset(type, step));
        field = type_step_field(type, step);
        type = type_step(type, step);
        rely_on(encoder, type);
    }
    if (!is_address && place->step_count)
        put_cell(encoder, type, field);
}

static void put_integer(struct encoder *encoder, const struct value *value)
{
    if (value->domain == DOMAIN_FIXED)
        put_signed(encoder, value->bits);
    else
        buffer_append(&encoder->payload, &value->bits, (value_width(value) + 7) / 8);
    if (value->domain == DOMAIN_INDEX) {
        put(encoder, value->place.stmt->index);
    } else if (value->domain == DOMAIN_RANGE) {
        put_signed(encoder, value->low);
        put_signed(encoder, value->high);
    }
}

static void put_bytes(struct encoder *encoder, const struct value *value)
{
    uint32_t size = value->kind == VALUE_STRING ? value->capacity : value->count;
    put(encoder, size);
    struct buffer *out = value->domain == DOMAIN_FIXED ? &encoder->stmts : &encoder->payload;
    if (size >= LIMIT_FILE_SIZE || out->size > LIMIT_FILE_SIZE) {
        encoder->too_large = true;
        return;
    }
    uint8_t *slot = buffer_reserve(out, size);
    memcpy(slot, value->bytes, value->count);
    memset(slot + value->count, 0, size - value->count);
    out->size += size;
}

static void put_cell_value(struct encoder *encoder, const struct value *value,
                           const struct member *field)
{
    put_cell(encoder, value->type, field);
    if (value->kind == VALUE_INT) {
        put_integer(encoder, value);
    } else if (value->kind == VALUE_READ || value->kind == VALUE_ADDRESS) {
        put_place(encoder, &value->place, value->kind == VALUE_ADDRESS);
    } else if (value->kind == VALUE_CALLBACK) {
        const struct type *function = value->type->target->canon;
        put(encoder, symbol(encoder, function->hash, function->shape));
        put(encoder, value->behaviour);
        if (wire_callback_refers(value->behaviour))
            put(encoder, value->place.stmt->index);
    } else {
        put(encoder, value->place.stmt->index);
    }
}

static void put_value(struct encoder *encoder, const struct value *value,
                      const struct member *field, uint64_t offset)
{
    encoder->values++;
    if (value->kind == VALUE_BYTES || value->kind == VALUE_STRING) {
        put_bytes(encoder, value);
        return;
    }
    if (value->kind == VALUE_ROWS) {
        put(encoder, value->place.stmt->index);
        return;
    }
    if (value->kind != VALUE_GROUP) {
        put_cell_value(encoder, value, field);
        return;
    }
    uint32_t children = 0;
    for (uint32_t i = 0; i < value->count; i++)
        children += !value_is_blank(&value->items[i]);
    put(encoder, children);
    encoder->items += value->count;
    for (uint32_t i = 0; i < value->count; i++) {
        const struct value *item = &value->items[i];
        if (value_is_blank(item))
            continue;
        uint64_t item_offset = offset + type_step_offset(value->type, i);
        put_byte(encoder, (uint8_t)(item->kind | item->domain << 4));
        put(encoder, i);
        put(encoder, item_offset);
        put_value(encoder, item, type_step_field(value->type, i), item_offset);
    }
}

static void put_list(struct encoder *encoder, struct stmt *const *stmts, uint32_t count)
{
    put(encoder, count);
    encoder->operands += count;
    for (uint32_t i = 0; i < count; i++)
        put(encoder, stmts[i]->index);
}

static void put_operands(struct encoder *encoder, const struct stmt *stmt)
{
    put_list(encoder, stmt->operands, stmt->operand_count);
    if (stmt->extra_count)
        put_list(encoder, stmt->operands + stmt->operand_count, stmt->extra_count);
}

static void put_object(struct encoder *encoder, const struct stmt *stmt, uint32_t name,
                       const struct type *unit)
{
    put(encoder, name);
    put(encoder, stmt_unit_size(stmt));
    put(encoder, (unsigned)__builtin_ctz(MIN_OF(unit->align, LIMIT_ALIGN)) << 2 | type_class(unit));
    rely_on(encoder, unit);
}

static void put_load(struct encoder *encoder, const struct stmt *stmt)
{
    const struct type *unit = stmt_unit_type(stmt);
    // Stars are spelt out, because a program may use more of them than `api.json` does.
    const struct type *base = unit;
    uint64_t pointers = 0;
    for (; base->kind == TYPE_POINTER && !base->alias_of; base = base->target)
        pointers = pointers << 2 | (base->const_target ? 2 : 1);
    put_object(encoder, stmt, symbol(encoder, base->hash, 0), unit);
    put(encoder, pointers);
    if (stmt_is_array(stmt)) {
        put(encoder, stmt->value.kind == VALUE_STRING ? 1 : stmt->count);
        put_operands(encoder, stmt);
    }
    if (value_is_blank(&stmt->value)) {
        encoder->values++;
        put_byte(encoder, VALUE_ZERO);
        return;
    }
    put_byte(encoder, (uint8_t)(stmt->value.kind | stmt->value.domain << 4));
    put_value(encoder, &stmt->value, NULL, 0);
}

static void put_argument(struct encoder *encoder, const struct stmt *stmt)
{
    const struct type *signature = body_signature(stmt->operands[0])->canon;
    put_object(encoder, stmt, symbol(encoder, signature->hash, signature->shape), stmt->type);
    put(encoder, stmt->count);
    if (!(stmt->flags & STMT_ELEMENT))
        return;
    uint32_t counter = (uint32_t)body_counter(signature, stmt->count);
    put(encoder, stmt->element);
    put(encoder, counter);
    put_cell(encoder, signature->members->items[counter].type, NULL);
}

static void put_stmt(struct encoder *encoder, const struct stmt *stmt)
{
    unsigned variant = stmt->kind == STMT_CALL
                           ? 2 * stmt->variant + (stmt->extra_count ? CALL_HAS_EXTRAS : 0)
                           : stmt->variant;
    put_byte(encoder, (uint8_t)(stmt->kind | stmt->flags << 3 | variant << 5));
    if (stmt->kind == STMT_LOAD) {
        put_load(encoder, stmt);
        return;
    }
    if (stmt->kind == STMT_CALL)
        put_object(encoder, stmt, symbol(encoder, stmt->function->hash, stmt->function->shape),
                   stmt->type);
    else if (stmt_traits[stmt->kind].has_place)
        put_place(encoder, &stmt->place, false);
    else if (stmt->kind == STMT_REPEAT)
        put(encoder, stmt->count);
    else if (stmt->kind == STMT_ARGUMENT)
        put_argument(encoder, stmt);
    put_operands(encoder, stmt);
    if (stmt_has_failure(stmt))
        put(encoder, stmt->count);
}

static void assemble(const struct encoder *encoder, struct buffer *out)
{
    out->size = 0;
    uint8_t *next =
        buffer_reserve(out, WIRE_HEADER_SIZE + (encoder->symbol_count + 1UL) * SYMBOL_SIZE);
    next = write_varint(next + WIRE_HEADER_SIZE, encoder->symbol_count);
    for (uint32_t i = 0; i < encoder->symbol_count; i++) {
        memcpy(next, &encoder->symbols[i].hash, WIRE_NAME_SIZE);
        next = write_varint(next + WIRE_NAME_SIZE, encoder->symbols[i].shape);
    }
    out->size = (size_t)(next - out->data);
    buffer_append(out, encoder->stmts.data, encoder->stmts.size);

    uint32_t size = (uint32_t)(out->size - WIRE_HEADER_SIZE);
    uint64_t hash = hash_bytes(out->data + WIRE_HEADER_SIZE, size, 0);
    memcpy(out->data, WIRE_MAGIC, WIRE_MAGIC_SIZE);
    out->data[WIRE_MAGIC_SIZE] = WIRE_VERSION;
    memcpy(out->data + WIRE_MAGIC_SIZE + 1, &size, sizeof size);
    memcpy(out->data + WIRE_HEADER_SIZE - sizeof hash, &hash, sizeof hash);
    buffer_append(out, encoder->payload.data, encoder->payload.size);
}

bool binary_encode(const struct prog *prog, struct buffer *out, struct error *error)
{
    static struct encoder encoder; // Kept, because this runs for every execution.
    encoder.stmts.size = encoder.payload.size = 0;
    encoder.symbol_count = encoder.values = encoder.steps = encoder.operands = encoder.items = 0;
    encoder.too_large = prog->count > LIMIT_STATEMENTS;
    for (uint32_t i = 0; i < prog->count && !encoder.too_large; i++)
        put_stmt(&encoder, prog->stmts[i]);
    assemble(&encoder, out);
    if (encoder.too_large || out->size > LIMIT_FILE_SIZE || encoder.items > LIMIT_ITEMS ||
        MAX_OF(encoder.values, MAX_OF(encoder.steps, encoder.operands)) > LIMIT_VALUES)
        return error_set(error, "the program is too large: the limits are %d bytes and %d values",
                         LIMIT_FILE_SIZE, LIMIT_VALUES);
    return true;
}
