// Decodes the binary form. After the first thing that is wrong, every read gives 0 and every loop
// ends, so the code need not check each step.
#include "protocol/wire.h"

#include "base/hash.h"
#include "protocol/thunk.h"

#include <string.h>

struct decoder {
    struct wire *wire;
    const uint8_t *next, *end;            // In the skeleton.
    const uint8_t *payload, *payload_end; // What is left of it.
    uint32_t values, steps, operands;     // How many of the wire's are taken.
    bool has_entered;
    bool ok;
};

static bool require(struct decoder *decoder, bool condition)
{
    if (!condition) {
        decoder->ok = false;
        decoder->next = decoder->end;
    }
    return decoder->ok;
}

static uint8_t read_byte(struct decoder *decoder)
{
    return require(decoder, decoder->next < decoder->end) ? *decoder->next++ : 0;
}

static uint64_t read_varint(struct decoder *decoder)
{
    uint64_t number = 0;
    for (unsigned shift = 0; require(decoder, shift < 64); shift += 7) {
        uint8_t byte = read_byte(decoder);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return 0;
}

static uint32_t read_below(struct decoder *decoder, uint64_t bound)
{
    uint64_t number = read_varint(decoder);
    return require(decoder, number < bound) ? (uint32_t)number : 0;
}

static uint64_t read_signed(struct decoder *decoder)
{
    uint64_t zigzag = read_varint(decoder);
    return (zigzag >> 1) ^ (0 - (zigzag & 1));
}

// Takes bytes from the skeleton when `fixed`, else from the payload. NULL if there are too few.
static const uint8_t *read_bytes(struct decoder *decoder, size_t size, bool fixed)
{
    const uint8_t **next = fixed ? &decoder->next : &decoder->payload;
    const uint8_t *end = fixed ? decoder->end : decoder->payload_end;
    if (!require(decoder, size <= (size_t)(end - *next)))
        return NULL;
    *next += size;
    return *next - size;
}

static uint64_t read_little_endian(struct decoder *decoder, size_t size, bool fixed)
{
    const uint8_t *bytes = read_bytes(decoder, size, fixed);
    uint64_t number = 0;
    for (size_t i = 0; bytes && i < size; i++)
        number |= (uint64_t)bytes[i] << (8 * i);
    return number;
}

static bool is_scalar(const struct wire_stmt *stmt)
{
    return stmt->class != CALLFUZZ_OTHER && !wire_is_array(stmt);
}

static void check_class(struct decoder *decoder, uint8_t class, uint32_t size)
{
    if (wire_is_integer(class))
        require(decoder, size >= 1 && size <= 8);
    else if (class == CALLFUZZ_POINTER)
        require(decoder, size == sizeof(void *));
}

// The most bytes that a statement's object can have.
static uint64_t extent_of(const struct wire_stmt *stmt)
{
    bool has_factors = stmt->kind == STMT_LOAD && stmt->operand_count > 0;
    return has_factors ? LIMIT_OBJECT_SIZE : (uint64_t)stmt->size * stmt->count;
}

static uint32_t read_reference(struct decoder *decoder)
{
    uint32_t index = read_below(decoder, decoder->wire->stmt_count);
    require(decoder, decoder->wire->stmts[index].size > 0);
    return index;
}

// Appends a list to the wire's operands, and gives its length.
static uint32_t read_list(struct decoder *decoder, uint32_t most, bool need_objects)
{
    uint32_t *operands = &decoder->wire->operands[decoder->operands];
    uint32_t count = read_below(decoder, most + 1);
    if (!require(decoder, count <= LIMIT_VALUES - decoder->operands))
        return 0;
    for (uint32_t i = 0; i < count; i++)
        operands[i] =
            need_objects ? read_reference(decoder) : read_below(decoder, decoder->wire->stmt_count);
    decoder->operands += count;
    return count;
}

static void read_operands(struct decoder *decoder, struct wire_stmt *stmt, uint32_t most)
{
    stmt->operands = &decoder->wire->operands[decoder->operands];
    stmt->operand_count = read_list(decoder, most, !stmt_traits[stmt->kind].names_statements);
}

static bool is_bytes(const struct wire_stmt *stmt)
{
    return wire_is_array(stmt) && stmt->size == 1;
}

// Reads the size and class of what a value or a place holds, into the same fields of a place.
static void read_cell(struct decoder *decoder, struct wire_place *cell)
{
    uint32_t packed = read_below(decoder, ((uint64_t)LIMIT_OBJECT_SIZE + 1) << 3);
    cell->class = packed & 3;
    cell->size = packed >> 3;
    if (!(packed & 4)) {
        check_class(decoder, cell->class, cell->size);
        return;
    }
    cell->bit_width = (uint8_t)cell->size;
    require(decoder, wire_is_integer(cell->class) && cell->size >= 1 && cell->size <= 64);
    cell->bit_offset = (uint8_t)read_below(decoder, 8);
    cell->size = (cell->bit_offset + cell->bit_width + 7U) / 8;
}

static void read_place(struct decoder *decoder, struct wire_place *place, bool is_address)
{
    place->stmt = read_reference(decoder);
    uint32_t count = read_below(decoder, LIMIT_NESTING + 1);
    if (!require(decoder, count <= LIMIT_VALUES - decoder->steps))
        return;
    struct wire_stmt *owner = &decoder->wire->stmts[place->stmt];
    struct wire_step *steps = &decoder->wire->steps[decoder->steps];
    decoder->steps += count;
    place->steps = steps;
    place->step_count = count;

    uint64_t offset = 0; // Within the statement's own object, until a pointer is followed.
    bool inside = true;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t packed = read_below(decoder, UINT32_MAX);
        steps[i] = (struct wire_step){packed & 1, packed >> 1, 0};
        steps[i].offset = read_below(decoder, LIMIT_OBJECT_SIZE + 1);
        if (steps[i].deref && inside)
            require(decoder, offset + sizeof(void *) <= extent_of(owner));
        inside &= !steps[i].deref;
        offset += steps[i].offset;
    }
    if (is_address) {
        owner->addressed |= inside;
    } else if (count > 0) {
        read_cell(decoder, place);
    } else {
        place->size = owner->size;
        place->class = owner->class;
    }
    if (inside)
        require(decoder, offset + place->size <= extent_of(owner));
}

// Whether something of one size and class can be stored in a cell of another.
static bool assignable(const struct wire_place *to, uint8_t class, uint32_t size)
{
    return wire_is_integer(to->class) ? wire_is_integer(class)
                                      : to->class == class && to->size == size;
}

static void read_integer(struct decoder *decoder, struct wire_value *value)
{
    unsigned width = value->bit_width ? value->bit_width : value->size * 8;
    bool is_signed = value->class == CALLFUZZ_SIGNED;
    if (!require(decoder, wire_is_integer(value->class)))
        return;
    uint64_t raw = value->domain == DOMAIN_FIXED
                       ? read_signed(decoder)
                       : read_little_endian(decoder, (width + 7) / 8, false);
    value->bits = wire_extend(raw, width, is_signed);
    if (value->domain == DOMAIN_NON_ZERO) {
        value->bits = value->bits ? value->bits : wire_extend(1, width, is_signed);
    } else if (value->domain == DOMAIN_INDEX) {
        value->place.stmt = read_reference(decoder);
    } else if (value->domain == DOMAIN_RANGE) {
        value->low = read_signed(decoder);
        value->high = read_signed(decoder);
        require(decoder, wire_extend(value->low, width, is_signed) == value->low &&
                             wire_extend(value->high, width, is_signed) == value->high &&
                             wire_in_order(value->low, value->high, is_signed));
        value->bits = wire_fold(value->bits, value->low, value->high);
    }
}

static void read_string(struct decoder *decoder, struct wire_stmt *stmt, struct wire_value *value)
{
    value->capacity = read_below(decoder, LIMIT_FILE_SIZE);
    value->bytes = read_bytes(decoder, value->capacity, value->domain == DOMAIN_FIXED);
    if (!require(decoder, stmt->flags & STMT_ARRAY && stmt->size == 1 && !stmt->operand_count))
        return;
    value->size = (uint32_t)strnlen((const char *)value->bytes, value->capacity);
    stmt->count = value->size + 1;
}

static void read_callback(struct decoder *decoder, struct wire_value *value)
{
    value->symbol = read_below(decoder, decoder->wire->symbol_count);
    value->behaviour = (uint8_t)read_below(decoder, CALLBACK_BEHAVIOURS);
    require(decoder, value->class == CALLFUZZ_POINTER);
    if (!wire_callback_refers(value->behaviour))
        return;
    value->place.stmt = read_reference(decoder);
    struct wire_stmt *object = &decoder->wire->stmts[value->place.stmt];
    if (value->behaviour == CALLBACK_RETURN)
        require(decoder, is_scalar(object) && wire_is_integer(object->class));
    else
        object->addressed = require(decoder, is_bytes(object));
    object->is_stream |= wire_callback_shares(value->behaviour);
}

// A value that fills one number or pointer, or copies a place.
static void read_cell_value(struct decoder *decoder, struct wire_value *value)
{
    struct wire_place cell = {0};
    read_cell(decoder, &cell);
    value->class = cell.class;
    value->size = cell.size;
    value->bit_offset = cell.bit_offset;
    value->bit_width = cell.bit_width;
    if (value->kind == VALUE_INT) {
        read_integer(decoder, value);
    } else if (value->kind == VALUE_READ) {
        read_place(decoder, &value->place, false);
        require(decoder, assignable(&cell, value->place.class, value->place.size));
    } else if (value->kind == VALUE_ADDRESS) {
        read_place(decoder, &value->place, true);
        require(decoder, value->class == CALLFUZZ_POINTER);
    } else if (value->kind == VALUE_CALLBACK) {
        read_callback(decoder, value);
    } else if (value->kind == VALUE_END) {
        value->place.stmt = read_reference(decoder);
        struct wire_stmt *array = &decoder->wire->stmts[value->place.stmt];
        array->addressed |=
            require(decoder, value->class == CALLFUZZ_POINTER && wire_is_array(array));
    } else {
        value->place.stmt = read_reference(decoder);
        require(decoder, wire_is_integer(value->class));
    }
}

static void read_value(struct decoder *decoder, struct wire_stmt *stmt, unsigned depth)
{
    if (!require(decoder, decoder->values < LIMIT_VALUES && depth <= LIMIT_NESTING))
        return;
    struct wire_value *value = &decoder->wire->values[decoder->values++];
    uint8_t tag = read_byte(decoder);
    *value = (struct wire_value){.kind = tag & 15, .domain = tag >> 4};
    if (!require(decoder, value->kind < VALUE_KINDS &&
                              value->domain <= value_traits[value->kind].last_domain))
        return;
    if (depth > 0) {
        value->member = read_below(decoder, LIMIT_OBJECT_SIZE);
        value->offset = read_below(decoder, LIMIT_OBJECT_SIZE + 1);
    }
    if (value->kind == VALUE_GROUP) {
        value->children = read_below(decoder, LIMIT_VALUES);
        for (uint32_t i = 0; i < value->children && decoder->ok; i++)
            read_value(decoder, stmt, depth + 1);
    } else if (value->kind == VALUE_BYTES) {
        value->size = read_below(decoder, LIMIT_FILE_SIZE);
        value->bytes = read_bytes(decoder, value->size, value->domain == DOMAIN_FIXED);
    } else if (value->kind == VALUE_STRING) {
        require(decoder, depth == 0);
        read_string(decoder, stmt, value);
    } else if (value->kind == VALUE_ROWS) {
        value->place.stmt = read_reference(decoder);
        struct wire_stmt *rows = &decoder->wire->stmts[value->place.stmt];
        rows->addressed =
            require(decoder, depth == 0 && stmt->flags & STMT_ARRAY &&
                                 stmt->class == CALLFUZZ_POINTER && wire_is_array(rows));
    } else if (value->kind != VALUE_ZERO) {
        read_cell_value(decoder, value);
    }
    require(decoder, (uint64_t)value->offset + value->size <= extent_of(stmt));
}

static void read_object(struct decoder *decoder, struct wire_stmt *stmt)
{
    stmt->symbol = read_below(decoder, decoder->wire->symbol_count);
    stmt->size = read_below(decoder, LIMIT_OBJECT_SIZE + 1);
    uint8_t packed = read_byte(decoder);
    stmt->class = packed & 3;
    stmt->align = UINT32_C(1) << (packed >> 2 & 31);
    require(decoder, packed < 0x80 && stmt->align <= LIMIT_ALIGN);
    check_class(decoder, stmt->class, stmt->size);
}

static const struct wire_stmt *operand(const struct decoder *decoder, const struct wire_stmt *stmt,
                                       uint32_t i)
{
    return &decoder->wire->stmts[stmt->operands[i]];
}

static void read_load(struct decoder *decoder, struct wire_stmt *stmt)
{
    read_object(decoder, stmt);
    stmt->pointers = read_varint(decoder);
    if (stmt->flags & STMT_ARRAY) {
        stmt->count = read_below(decoder, LIMIT_OBJECT_SIZE + 1);
        read_operands(decoder, stmt, LIMIT_FACTORS);
    }
    for (uint32_t i = 0; i < stmt->operand_count && decoder->ok; i++) {
        const struct wire_stmt *factor = operand(decoder, stmt, i);
        require(decoder, is_scalar(factor) && wire_is_integer(factor->class));
    }
    require(decoder, stmt->size > 0 && (uint64_t)stmt->size * stmt->count <= LIMIT_OBJECT_SIZE);
    uint32_t first = decoder->values;
    read_value(decoder, stmt, 0);
    stmt->values = &decoder->wire->values[first];
    stmt->value_count = decoder->values - first;
}

static void read_update(struct decoder *decoder, struct wire_stmt *stmt)
{
    read_place(decoder, &stmt->place, false);
    read_operands(decoder, stmt, 1);
    if (!require(decoder, stmt->operand_count == 1))
        return;
    struct wire_stmt *source = &decoder->wire->stmts[stmt->operands[0]];
    if (stmt->flags & STMT_ADDRESS) {
        source->addressed = true;
        require(decoder, stmt->place.class == CALLFUZZ_POINTER);
    } else {
        require(decoder,
                !wire_is_array(source) && assignable(&stmt->place, source->class, source->size));
    }
}

static void read_assert(struct decoder *decoder, struct wire_stmt *stmt)
{
    read_operands(decoder, stmt, 2);
    if (!require(decoder, stmt->operand_count == (stmt->variant == TEST_NON_NULL ? 1 : 2)))
        return;
    const struct wire_stmt *left = operand(decoder, stmt, 0);
    const struct wire_stmt *right = operand(decoder, stmt, stmt->operand_count - 1);
    require(decoder, !wire_test_ends_trip(stmt->variant) || stmt->flags & STMT_FATAL);
    if (stmt->variant == TEST_SAME && !wire_is_array(left) && !is_scalar(right)) {
        require(decoder, wire_is_array(right) ? left->class == CALLFUZZ_POINTER && right->size == 1
                                              : left->size == right->size && left->size > 0);
        return;
    }
    require(decoder, is_scalar(left) && is_scalar(right));
    require(decoder, wire_is_integer(left->class) == wire_is_integer(right->class));
    require(decoder, wire_is_integer(left->class) || !wire_test_orders(stmt->variant));
}

static void read_file(struct decoder *decoder, struct wire_stmt *stmt)
{
    bool is_descriptor = wire_form_is_descriptor(stmt->variant);
    stmt->size = stmt->align = is_descriptor ? sizeof(int) : sizeof(void *);
    stmt->class = is_descriptor ? CALLFUZZ_SIGNED : CALLFUZZ_POINTER;
    read_operands(decoder, stmt, 1);
    require(decoder, stmt->operand_count == (stmt->flags & STMT_WRITE ? 0 : 1));
}

static void read_call(struct decoder *decoder, struct wire_stmt *stmt)
{
    read_object(decoder, stmt);
    read_operands(decoder, stmt, LIMIT_ARGUMENTS);
    if (stmt->variant & CALL_HAS_EXTRAS)
        stmt->extra_count = read_list(decoder, LIMIT_EXTRAS, true);
    stmt->variant /= 2;
    if (stmt->variant != FAILURE_NONE) {
        stmt->failing = read_below(decoder, LIMIT_ROUNDS + 1);
        require(decoder, stmt->failing > 0);
    }
    for (uint32_t i = 0; i < stmt->extra_count && decoder->ok; i++) {
        const struct wire_stmt *extra = operand(decoder, stmt, stmt->operand_count + i);
        require(decoder,
                is_scalar(extra) || (extra->size == sizeof(double) && !wire_is_array(extra)));
    }
}

static void read_repeat(struct decoder *decoder, struct wire_stmt *stmt)
{
    uint32_t arrays = stmt->flags & STMT_FEEDS ? 2 : 0;
    stmt->count = read_below(decoder, LIMIT_ROUNDS + 1);
    read_operands(decoder, stmt, LIMIT_BODY + arrays);
    if (!require(decoder, stmt->operand_count > arrays))
        return;
    uint32_t length = stmt->operand_count - arrays;
    for (uint32_t i = 0; i < stmt->operand_count; i++) {
        const struct wire_stmt *part = operand(decoder, stmt, i);
        require(decoder, i < length ? stmt_traits[part->kind].is_action : is_bytes(part));
    }
    const struct wire_stmt *last = operand(decoder, stmt, length - 1);
    require(decoder, last->kind == STMT_CALL && (stmt->variant == LOOP_COUNTED || is_scalar(last)));
}

static void read_enter(struct decoder *decoder, struct wire_stmt *stmt)
{
    read_operands(decoder, stmt, 2);
    if (!require(decoder, stmt->operand_count == 2 && !decoder->has_entered))
        return;
    struct wire_stmt *callback = &decoder->wire->stmts[stmt->operands[0]];
    decoder->has_entered = callback->entered = true;
    require(decoder, callback->kind == STMT_LOAD && callback->values[0].kind == VALUE_CALLBACK &&
                         operand(decoder, stmt, 1)->kind == STMT_CALL &&
                         stmt->operands[1] + 1 == decoder->wire->stmt_count);
}

static void read_argument(struct decoder *decoder, struct wire_stmt *stmt)
{
    read_object(decoder, stmt);
    stmt->argument.parameter = read_below(decoder, LIMIT_ARGUMENTS);
    if (stmt->flags & STMT_ELEMENT) {
        struct wire_place cell = {0};
        stmt->argument.element = read_below(decoder, LIMIT_VALUES);
        stmt->argument.counter = read_below(decoder, LIMIT_ARGUMENTS);
        read_cell(decoder, &cell);
        require(decoder,
                wire_is_integer(cell.class) && !cell.bit_width && stmt->class == CALLFUZZ_POINTER);
        stmt->argument.counter_size = (uint8_t)cell.size;
        stmt->argument.counter_class = cell.class;
    }
    read_operands(decoder, stmt, 1);
    require(decoder, stmt->size > 0 && stmt->operand_count == 1 &&
                         operand(decoder, stmt, 0)->kind == STMT_ENTER);
}

static void read_stmt(struct decoder *decoder, struct wire_stmt *stmt)
{
    static void (*const readers[STMT_KINDS])(struct decoder *, struct wire_stmt *) = {
        read_load, read_call,   read_update, read_assert,
        read_file, read_repeat, read_enter,  read_argument};
    uint8_t tag = read_byte(decoder);
    *stmt = (struct wire_stmt){
        .kind = tag & 7, .flags = tag >> 3 & 3, .variant = tag >> 5, .align = 1, .count = 1};
    if (require(decoder, wire_is_tag(stmt->kind, stmt->flags, stmt->variant)))
        readers[stmt->kind](decoder, stmt);
}

static void read_skeleton(struct decoder *decoder)
{
    struct wire *wire = decoder->wire;
    wire->symbol_count = read_below(decoder, LIMIT_STATEMENTS + 1);
    for (uint32_t i = 0; i < wire->symbol_count && decoder->ok; i++) {
        wire->symbols[i].hash = read_little_endian(decoder, WIRE_NAME_SIZE, true);
        wire->symbols[i].shape = read_below(decoder, UINT64_C(1) << 32);
    }
    for (wire->stmt_count = 0; decoder->next < decoder->end; wire->stmt_count++)
        if (require(decoder, wire->stmt_count < LIMIT_STATEMENTS))
            read_stmt(decoder, &wire->stmts[wire->stmt_count]);
}

enum wire_status wire_decode(struct wire *wire, const uint8_t *data, size_t size)
{
    wire->symbol_count = wire->stmt_count = 0;
    if (size < WIRE_MAGIC_SIZE || memcmp(data, WIRE_MAGIC, WIRE_MAGIC_SIZE) != 0)
        return WIRE_NOT_BINARY;
    if (size < WIRE_HEADER_SIZE || size > LIMIT_FILE_SIZE)
        return WIRE_DAMAGED;
    struct decoder decoder = {
        .wire = wire, .next = data + WIRE_MAGIC_SIZE, .end = data + size, .ok = true};
    uint8_t version = read_byte(&decoder);
    if (version != WIRE_VERSION)
        return version > WIRE_VERSION ? WIRE_NEWER : WIRE_DAMAGED;
    size_t skeleton_size = read_little_endian(&decoder, 4, true);
    uint64_t hash = read_little_endian(&decoder, 8, true);
    if (skeleton_size > size - WIRE_HEADER_SIZE ||
        hash != hash_bytes(decoder.next, skeleton_size, 0))
        return WIRE_DAMAGED;
    decoder.payload_end = decoder.end;
    decoder.payload = decoder.end = decoder.next + skeleton_size;
    read_skeleton(&decoder);
    if (require(&decoder, decoder.payload == decoder.payload_end))
        return WIRE_OK;
    wire->symbol_count = wire->stmt_count = 0;
    return WIRE_DAMAGED;
}
