// Linked into the tests' program too, so it uses only the C library.
#include "protocol/driver.h"

#include <stdlib.h>
#include <string.h>

size_t fields_split(const uint8_t *input, size_t size, struct field_bytes parts[MOST_FIELDS + 1])
{
    size_t count = 0;
    for (;;) {
        const uint8_t *mark = size && count < MOST_FIELDS
                                  ? memmem(input, size - 1, FIELD_MARK, FIELD_MARK_SIZE - 1)
                                  : NULL;
        size_t length = mark ? (size_t)(mark - input) : size;
        parts[count++] = (struct field_bytes){input, length};
        if (!mark)
            return count;
        input = mark + FIELD_MARK_SIZE;
        size -= length + FIELD_MARK_SIZE;
    }
}

// FNV-1a, cut to what a JSON integer holds.
uint64_t fields_hash(const void *data, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3U;
    return hash >> 1;
}

int64_t fields_number(const uint8_t *data, size_t size, bool is_signed)
{
    uint64_t number = 0;
    size = size < sizeof number ? size : sizeof number;
    if (is_signed && size && data[size - 1] & 0x80)
        number = UINT64_MAX;
    if (size)
        memcpy(&number, data, size);
    return (int64_t)number;
}

static struct slot_value make_value(const void *data, size_t given, size_t size)
{
    struct slot_value value = {calloc(size + 1, 1), size};
    if (value.data && given)
        memcpy(value.data, data, given < size ? given : size);
    return value;
}

static int64_t fold(const struct driver_slot *slot, int64_t number)
{
    for (uint32_t i = 0; i < slot->choice_count; i++)
        if (slot->choices[i] == number)
            return number;
    if (slot->choice_count)
        return slot->choices[(uint64_t)number % slot->choice_count];
    if (slot->low > slot->high || (number >= slot->low && number <= slot->high))
        return number;
    return slot->low + (int64_t)((uint64_t)number % ((uint64_t)(slot->high - slot->low) + 1));
}

static struct slot_value decode_bytes(const struct driver_slot *slot, struct field_bytes field)
{
    size_t low = (size_t)slot->low, high = (size_t)slot->high;
    size_t size = field.size < low ? low : field.size;
    size = size > high ? high : size;
    struct slot_value value = make_value(field.data, field.size, size - size % slot->unit);
    for (size_t i = 0; value.data && slot->is_text && i < low; i++)
        if (!value.data[i])
            value.data[i] = ' ';
    if (value.data && value.size && slot->is_terminated)
        value.data[value.size - 1] = 0;
    return value;
}

static struct slot_value decode(const struct driver_slot *slot, struct field_bytes field)
{
    if (slot->role != ROLE_NUMBER)
        return decode_bytes(slot, field);
    size_t size = field.size < slot->unit ? field.size : slot->unit;
    int64_t number = fold(slot, fields_number(field.data, size, slot->is_signed));
    return make_value(&number, sizeof number, slot->unit);
}

static struct slot_value follow(const struct driver *driver, const struct driver_slot *slot,
                                const struct slot_value *values)
{
    struct slot_value leader = values[slot->follows - 1];
    if (!leader.data)
        return leader;
    if (slot->role == ROLE_ECHO)
        return make_value(leader.data, leader.size, leader.size);
    if (slot->role != ROLE_MEASURE)
        return decode(slot, (struct field_bytes){leader.data, leader.size});
    int64_t count = (int64_t)(leader.size / driver->slots[slot->follows - 1].unit) + slot->low;
    return make_value(&count, sizeof count, slot->unit);
}

void fields_decode(const struct driver *driver, const struct field_bytes *fields, size_t count,
                   struct slot_value *values)
{
    // Slots with fields come first.
    for (uint32_t i = 0; i < driver->slot_count; i++) {
        const struct driver_slot *slot = &driver->slots[i];
        values[i] = (struct slot_value){0};
        if (slot_has_field(slot) && i < count &&
            fields_hash(fields[i].data, fields[i].size) != slot->seed_hash)
            values[i] = decode(slot, fields[i]);
        else if (slot->follows)
            values[i] = follow(driver, slot, values);
    }
}
