#include "prog/value.h"

#include <string.h>

enum {
    NEAR_ZERO = 509,
    // Enough for CmpLog to grow a string into a keyword, and no more: every byte costs it two runs.
    STRING_ROOM = 16,
};

static void reset(struct value *value, enum value_kind kind)
{
    *value = (struct value){.kind = kind, .type = value->type, .bit_width = value->bit_width};
}

void value_set_zero(struct value *value)
{
    reset(value, VALUE_ZERO);
}

void value_set_int(struct value *value, uint64_t bits)
{
    reset(value, VALUE_INT);
    value->bits = wire_extend(bits, value_width(value), value->type->is_signed);
}

void value_set_fixed(struct value *value, uint64_t bits)
{
    value_set_int(value, bits);
    value->domain = DOMAIN_FIXED;
}

void value_set_reference(struct value *value, enum value_kind kind, struct stmt *stmt)
{
    reset(value, kind);
    value->place.stmt = stmt;
}

void value_set_callback(struct value *value, enum callback_behaviour behaviour)
{
    reset(value, VALUE_CALLBACK);
    value->behaviour = behaviour;
}

void value_set_bytes(struct value *value, struct arena *arena, const void *bytes, size_t size)
{
    reset(value, VALUE_BYTES);
    value->bytes = arena_copy(arena, bytes, size);
    value->count = (uint32_t)size;
}

void value_set_string(struct value *value, struct arena *arena, const void *bytes, size_t size,
                      bool fixed)
{
    value_set_bytes(value, arena, bytes, size ? strnlen(bytes, size) : 0);
    value->kind = VALUE_STRING;
    value->domain = fixed ? DOMAIN_FIXED : DOMAIN_ANY;
    value->capacity = value_usual_capacity(value->count, fixed);
}

uint32_t value_usual_capacity(uint32_t length, bool fixed)
{
    return fixed ? length : length + STRING_ROOM;
}

void value_set_group(struct value *value, struct arena *arena, uint32_t count)
{
    const struct type *type = value->type;
    bool is_record = type_is_record(type);
    reset(value, VALUE_GROUP);
    value->count = is_record ? type->members->count : count;
    value->items = arena_alloc(arena, value->count * sizeof *value->items);
    for (uint32_t i = 0; i < value->count; i++) {
        value->items[i].type = is_record ? type->members->items[i].type : type->target;
        value->items[i].bit_width = is_record ? type->members->items[i].bit_width : 0;
    }
}

void value_copy(struct value *to, struct arena *arena, const struct value *from)
{
    const struct value *items = from->items;
    *to = *from;
    if (to->bytes)
        to->bytes = arena_copy(arena, to->bytes, to->count);
    if (to->place.step_count)
        to->place.steps =
            arena_copy(arena, to->place.steps, to->place.step_count * sizeof(uint32_t));
    if (to->kind != VALUE_GROUP)
        return;
    to->items = arena_alloc(arena, to->count * sizeof *to->items);
    for (uint32_t i = 0; i < to->count; i++)
        value_copy(&to->items[i], arena, &items[i]);
}

static void element_from_bytes(struct value *element, struct arena *arena,
                               const struct value *array, size_t index)
{
    size_t offset = index * element->type->size;
    size_t size = MIN_OF(element->type->size, array->count - offset);
    if (type_is_integer(element->type)) {
        uint64_t bits = 0;
        memcpy(&bits, array->bytes + offset, size);
        value_set_int(element, bits);
    } else {
        value_set_bytes(element, arena, array->bytes + offset, size);
    }
    element->domain = array->domain;
}

struct value *value_item(struct value *value, struct arena *arena, uint32_t index)
{
    if (value->kind == VALUE_GROUP && index < value->count)
        return &value->items[index];
    bool open =
        value->kind == VALUE_ZERO || value->kind == VALUE_GROUP || value->kind == VALUE_BYTES;
    if (!open || value->type->kind == TYPE_POINTER || !type_step(value->type, index))
        return NULL;
    struct value old = *value;
    uint32_t length = type_is_record(old.type) ? 0 : value_length(&old);
    value_set_group(value, arena, MAX_OF(length, index + 1));
    for (size_t i = 0; i < length; i++) {
        if (old.kind == VALUE_GROUP)
            value->items[i] = old.items[i];
        else
            element_from_bytes(&value->items[i], arena, &old, i);
    }
    return &value->items[index];
}

bool value_is_blank(const struct value *value)
{
    if (value->kind != VALUE_GROUP)
        return value->kind == VALUE_ZERO || (value->kind == VALUE_BYTES && value->count == 0);
    for (uint32_t i = 0; i < value->count; i++)
        if (!value_is_blank(&value->items[i]))
            return false;
    return true;
}

uint32_t value_length(const struct value *value)
{
    if (value->kind == VALUE_BYTES) {
        uint32_t size = MAX_OF(value->type->target->size, 1);
        return (value->count + size - 1) / size;
    }
    uint32_t length = value->count;
    while (value->kind == VALUE_GROUP && length > 0 && value_is_blank(&value->items[length - 1]))
        length--;
    return length;
}

unsigned value_width(const struct value *value)
{
    if (value->type->kind == TYPE_BOOL)
        return 1;
    return value->bit_width ? value->bit_width : value->type->size * 8;
}

uint64_t value_max(const struct value *value)
{
    unsigned width = value_width(value) - value->type->is_signed;
    return width >= 64 ? UINT64_MAX : (UINT64_C(1) << width) - 1;
}

uint64_t value_min(const struct value *value)
{
    return value->type->is_signed ? ~value_max(value) : 0;
}

uint64_t value_fold(uint64_t bits, uint64_t low, uint64_t high)
{
    bool is_inside = bits - low <= high - low;
    return wire_fold(is_inside ? bits : bits % NEAR_ZERO, low, high);
}

bool type_is_plain_data(const struct type *type)
{
    if (type->kind == TYPE_ARRAY)
        type = type->target;
    return type->kind == TYPE_INT || type->kind == TYPE_FLOAT || type->kind == TYPE_RAW;
}
