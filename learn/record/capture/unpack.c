#include "learn/record/capture/unpack.h"

#include "prog/text/number.h"
#include "prog/value.h"

static void unpack_bytes(struct value *value, struct arena *arena, const uint8_t *bytes,
                         size_t size)
{
    // A buffer that is mostly room need not be spelt out.
    size_t used = size;
    while (used > 0 && !bytes[used - 1])
        used--;
    size_t unit = value->type->kind == TYPE_ARRAY ? value->type->target->size : size;
    used = size - used > 64 ? (used + unit - 1) / unit * unit : size;
    if (!used)
        return;
    value_set_bytes(value, arena, bytes, MIN_OF(used, size));
    number_clear_padding(number_format_of(value->type), value->bytes, value->count);
}

static uint32_t largest_member(const struct type *type)
{
    uint32_t best = type->members->count, size = 0;
    for (uint32_t i = 0; i < type->members->count; i++) {
        const struct type *member = type->members->items[i].type;
        if (member->size > size && !type_holds_pointers(member)) {
            best = i;
            size = member->size;
        }
    }
    return best;
}

void unpack(struct value *value, struct arena *arena, struct datum datum)
{
    const struct type *type = datum.type;
    value_set_zero(value);
    if (type_is_integer(type)) {
        value_set_int(value, datum_bits(datum));
    } else if (type_is_plain_data(type) && !value->bit_width) {
        unpack_bytes(value, arena, datum.bytes, type->size);
    } else if (type_is_record(type) || (type->kind == TYPE_ARRAY && type->count <= LIMIT_VALUES)) {
        value_set_group(value, arena, type->count);
        uint32_t chosen = type->kind == TYPE_UNION ? largest_member(type) : 0;
        for (uint32_t i = 0; i < value->count; i++)
            if (value->items[i].type->size && (type->kind != TYPE_UNION || i == chosen))
                unpack(&value->items[i], arena, datum_part(arena, datum, i));
    }
}

void unpack_array(struct prog *prog, struct stmt *load, uint32_t count, const uint8_t *bytes,
                  size_t size)
{
    const struct type *element = stmt_unit_type(load);
    struct value *value = &load->value;
    load->type = api_array_of(prog->api, element, 0);
    load->flags |= STMT_ARRAY;
    load->count = count;
    *value = (struct value){.type = load->type};
    uint32_t known = (uint32_t)MIN_OF(size / element->size, count);
    if (type_is_plain_data(load->type)) {
        unpack_bytes(value, &prog->arena, bytes,
                     MIN_OF((size_t)known * element->size, LIMIT_FILE_SIZE / 2));
        return;
    }
    value_set_group(value, &prog->arena, MIN_OF(known, LIMIT_VALUES / 16));
    for (uint32_t i = 0; i < value->count; i++)
        unpack(&value->items[i], &prog->arena,
               (struct datum){element, bytes + (size_t)i * element->size, 0});
}
