#include "learn/experiment/extent.h"

#include "prog/value.h"

#include <string.h>

enum {
    MOST_BYTES = 256 << 10,
    MOST_ITEMS = 512,
    PADDED_BYTES = 32 << 10,
};

uint32_t extent_unit(const struct gauge *gauge)
{
    return stmt_unit_type(gauge->experiment->base.stmts[gauge->array->object])->size;
}

// Turns a single object, a string, or an array sized by factors into an array of a plain count.
static void make_array(struct prog *prog, struct stmt *object)
{
    struct value old = object->value;
    if (!stmt_is_array(object)) {
        object->type = object->value.type = api_array_of(prog->api, old.type, 0);
        object->flags |= STMT_ARRAY;
        value_set_zero(&object->value);
        if (old.kind == VALUE_INT && old.type->kind == TYPE_INT)
            value_set_bytes(&object->value, &prog->arena, &old.bits, old.type->size);
        else
            *value_item(&object->value, &prog->arena, 0) = old;
    } else if (old.kind == VALUE_STRING) {
        value_set_bytes(&object->value, &prog->arena, old.bytes, old.count);
    }
    object->operand_count = 0;
}

static uint8_t byte_of(enum content content, const struct value *own, size_t i)
{
    static const uint8_t plain[] = {[CONTENT_LETTERS] = 'a',
                                    [CONTENT_ZEROS] = 0,
                                    [CONTENT_SPACES] = ' ',
                                    [CONTENT_DIGITS] = '1'};
    if (content == CONTENT_OWN)
        return own->kind == VALUE_BYTES && own->count ? own->bytes[i % own->count] : 0;
    return content == CONTENT_NOISE ? (uint8_t)(1 + (i * 167 + 89) % 255) : plain[content];
}

static void fill_bytes(const struct gauge *gauge, struct stmt *array, uint32_t count)
{
    const struct type *element = array->type->target;
    size_t size = (size_t)count * element->size;
    uint8_t *bytes = arena_alloc(&gauge->experiment->trial.arena, size);
    // Wide numbers are kept small, as they may be sizes or indexes themselves.
    size_t stride = element->kind == TYPE_INT && gauge->content != CONTENT_OWN ? element->size : 1;
    for (size_t i = 0; i < size; i += stride)
        bytes[i] = byte_of(gauge->content, &array->value, i);
    value_set_zero(&array->value);
    array->value.kind = VALUE_BYTES;
    array->value.bytes = bytes;
    array->value.count = (uint32_t)size;
}

static void fill_items(struct prog *prog, struct stmt *array, uint32_t count)
{
    struct value old = array->value;
    if (old.kind == VALUE_ROWS) {
        old.place.stmt->count = old.place.stmt->count / MAX_OF(array->count, 1) * count;
        return;
    }
    uint32_t length = old.kind == VALUE_GROUP ? value_length(&old) : 0;
    value_set_group(&array->value, &prog->arena, length ? count : 0);
    for (uint32_t i = 0; length && i < count; i++)
        array->value.items[i] = old.items[i % length];
}

// Whether the trial leaves some integer that follows this array's length.
static bool stays_measured(const struct gauge *gauge, uint32_t object)
{
    const struct experiment *experiment = gauge->experiment;
    FOR_SITES (site, experiment) {
        bool is_set = false;
        for (uint32_t j = 0; j < gauge->number_count; j++)
            is_set |= gauge->numbers[j] == site;
        if (!is_set && site->object == object &&
            (site->kind == VALUE_LENGTH || site->kind == VALUE_SIZE || site->kind == VALUE_END))
            return true;
    }
    return false;
}

static void pad_others(const struct gauge *gauge)
{
    struct experiment *experiment = gauge->experiment;
    FOR_SITES (site, experiment) {
        if (site->call != gauge->array->call || !site_is_data(experiment, site) ||
            site->object == gauge->array->object || stays_measured(gauge, site->object))
            continue;
        struct stmt *other = experiment->mirror[site->object];
        if (other->type->kind == TYPE_ARRAY && !stmt_is_array(other))
            continue;
        uint32_t count = other->operand_count ? value_length(&other->value) : stmt_count(other);
        make_array(&experiment->trial, other);
        other->count = MAX_OF(count, PADDED_BYTES / other->type->target->size);
    }
}

static bool set_text(const struct gauge *gauge)
{
    char *text = arena_alloc(&gauge->experiment->trial.arena, gauge->text_length + 1);
    memset(text, 'a', gauge->text_length);
    return experiment_set_text(gauge->experiment, gauge->text, text);
}

enum reading extent_try(const struct gauge *gauge, uint32_t count)
{
    struct experiment *experiment = gauge->experiment;
    experiment_begin(experiment);
    for (uint32_t i = 0; i < gauge->number_count; i++)
        if (!experiment_set_int(experiment, gauge->numbers[i], gauge->settings[i]))
            return READ_SPOILT;
    if (gauge->text && !set_text(gauge))
        return READ_SPOILT;
    pad_others(gauge);
    struct stmt *array = experiment->mirror[gauge->array->object];
    make_array(&experiment->trial, array);
    uint32_t filled = gauge->filled ? MIN_OF(gauge->filled, count) : count;
    if (type_is_plain_data(array->type))
        fill_bytes(gauge, array, filled);
    else
        fill_items(&experiment->trial, array, filled);
    array->count = count;
    experiment_run(experiment, gauge->run_flags);
    if (experiment_overran(experiment, array))
        return READ_OVERRUNS;
    return experiment_finished(experiment) ? READ_FITS : READ_SPOILT;
}

uint32_t extent_need(const struct gauge *gauge)
{
    const struct stmt *object = gauge->experiment->base.stmts[gauge->array->object];
    uint32_t most = type_is_plain_data(object->type) ? MOST_BYTES / extent_unit(gauge) : MOST_ITEMS;
    uint32_t low = 0; // No fewer will do.
    uint32_t high = 0;
    // A trial that goes wrong in another way has at least got past the array. One that jumps over
    // the guard page goes wrong too, so small sizes alone cannot be trusted.
    for (enum reading reading; (reading = extent_try(gauge, high)) != READ_FITS;) {
        if (reading == READ_OVERRUNS)
            low = high + 1;
        if (high >= most || experiment_is_late(gauge->experiment) ||
            (reading == READ_SPOILT && high >= 64))
            return NEED_UNKNOWN;
        high = MIN_OF(high ? high * 8 : 8, most);
    }
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (extent_try(gauge, middle) == READ_FITS)
            high = middle;
        else
            low = middle + 1;
    }
    return experiment_is_late(gauge->experiment) ? NEED_UNKNOWN : high;
}
