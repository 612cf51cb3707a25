#include "drivers/mutator/edit.h"

#include "afl-mutator/mutations/havoc.h"
#include "prog/generate/invent.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_GROWTH = 4096,
};

void editor_free(struct editor *editor)
{
    api_free(editor->api);
    buffer_free(&editor->out);
    buffer_free(&editor->field);
    buffer_free(&editor->before);
}

uint64_t editor_driver_of(const uint8_t *input, size_t size)
{
    struct field_bytes parts[MOST_FIELDS + 1];
    fields_split(input, size, parts);
    return fields_hash(parts[0].data, parts[0].size);
}

static void edit_number(struct rng *rng, struct buffer *field)
{
    size_t size = MIN_OF(field->size, sizeof(uint64_t));
    uint64_t number = (uint64_t)fields_number(field->data, size, true);
    uint32_t dice = rng_below(rng, 10), bits = (uint32_t)size * 8;
    if (dice < 3)
        number += rng_below(rng, 33) - UINT64_C(16);
    else if (dice < 5)
        number = rng_scaled(rng, 17);
    else if (dice < 7)
        number = invent_boundary(rng, MAX_OF(bits, 8));
    else if (dice < 9)
        number ^= UINT64_C(1) << rng_below(rng, bits);
    else
        number = rng_next(rng);
    memcpy(field->data, &number, size);
}

static bool is_text(const struct buffer *field)
{
    for (size_t i = 0; i < MIN_OF(field->size, 64); i++)
        if (!isprint(field->data[i]) && !isspace(field->data[i]))
            return false;
    return true;
}

static void edit_bytes(struct editor *editor, bool may_grow, struct field_bytes borrowed)
{
    struct buffer *field = &editor->field;
    size_t size = field->size;
    memset(buffer_reserve(field, MOST_GROWTH), 0, MOST_GROWTH);
    struct havoc havoc = {
        .rng = &editor->rng,
        .api = editor->api,
        .data = field->data,
        .size = (uint32_t)size,
        .capacity = (uint32_t)size + MOST_GROWTH,
        .is_text = is_text(field) && rng_percent(&editor->rng, 70),
        .other = borrowed.data,
        .other_size = (uint32_t)borrowed.size,
    };
    havoc_run(&havoc);
    field->size = may_grow ? havoc.size : size;
}

static struct field_bytes any_field(struct rng *rng, struct field_bytes input)
{
    struct field_bytes parts[MOST_FIELDS + 1];
    uint32_t count = (uint32_t)fields_split(input.data, input.size, parts);
    return count > 1 ? parts[1 + rng_below(rng, count - 1)] : (struct field_bytes){0};
}

static void mutate_one(struct editor *editor, struct field_bytes input, struct field_bytes other)
{
    struct rng *rng = &editor->rng;
    struct field_bytes parts[MOST_FIELDS + 1];
    size_t count = fields_split(input.data, input.size, parts), chosen = 0;
    uint32_t total = 0;
    for (size_t i = 1; i < count; i++)
        if (rng_takes(rng, &total, 8 + (uint32_t)MIN_OF(parts[i].size, 120)))
            chosen = i;
    struct field_bytes old = parts[chosen];
    struct field_bytes borrowed =
        any_field(rng, other.size && rng_percent(rng, 60) ? other : input);
    uint8_t kind = chosen ? old.data[-1] : 0;
    bool is_swapped = kind == FIELD_BYTES && borrowed.size && rng_percent(rng, 8);
    editor->field.size = 0;
    buffer_text(&editor->field);
    buffer_append(&editor->field, is_swapped ? borrowed.data : old.data,
                  is_swapped ? borrowed.size : old.size);
    if (kind == FIELD_NUMBER)
        edit_number(rng, &editor->field);
    else if (chosen && !is_swapped)
        edit_bytes(editor, kind != FIELD_ARRAY, borrowed);
    const uint8_t *rest = old.data + old.size;
    editor->out.size = 0;
    buffer_append(&editor->out, input.data, (size_t)(old.data - input.data));
    buffer_append(&editor->out, editor->field.data, editor->field.size);
    buffer_append(&editor->out, rest, (size_t)(input.data + input.size - rest));
}

void editor_mutate(struct editor *editor, struct field_bytes input, struct field_bytes other)
{
    mutate_one(editor, input, other);
    while (editor->out.size && rng_percent(&editor->rng, 25)) {
        struct buffer done = editor->out;
        editor->out = editor->before;
        editor->before = done;
        mutate_one(editor, (struct field_bytes){done.data, done.size}, other);
    }
}
