// Mutations of an array's bytes and length (Hopper, 3.3.2). What a rule has fixed is left alone.
#include "afl-mutator/mutations/havoc.h"
#include "afl-mutator/mutations/mutations.h"
#include "prog/generate/buffers.h"
#include "prog/generate/invent.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"

#include <string.h>

enum {
    MOST_BYTES = LIMIT_SAMPLE_SIZE,
    MOST_ITEMS = 64,
    LEAST_NOISE = 256,
    MOST_NOISE = 8192,
};

static bool is_open_array(const struct value *value)
{
    return value->type->kind == TYPE_ARRAY && value->type->target->size &&
           value->domain != DOMAIN_FIXED && value->kind != VALUE_READ;
}

static uint32_t weigh_bytes(const struct value *value, const struct stmt *load)
{
    if (!is_open_array(value) || !type_is_byte(value->type->target) || value->kind == VALUE_GROUP)
        return 0;
    // Blank room is probably for output, and longer data has more in it to find.
    if (value->kind == VALUE_ZERO)
        return value == &load->value;
    return 8 + MIN_OF(value->count, 256) / 4;
}

static bool is_whole_array(const struct slot *slot)
{
    return slot->value == &slot->user->value && stmt_is_array(slot->user);
}

// The most elements that an array's value may be given.
static uint32_t room_of(const struct slot *slot, uint32_t most)
{
    const struct type *type = slot->type;
    if (type->count)
        return MIN_OF(most, type->count - (type->count > 1 && type_is_char(type->target)));
    // A flexible array can only grow where it was given room.
    return is_whole_array(slot) || !value_is_blank(slot->value) ? most : 0;
}

// Gives an array statement as much spare room after its value as it had before.
static void follow_length(const struct slot *slot, uint32_t old_length)
{
    struct stmt *load = slot->user;
    if (is_whole_array(slot) && !load->operand_count && slot->value->kind != VALUE_STRING)
        load->count = load->count - old_length + value_length(slot->value);
}

static void store_bytes(struct generator *generator, struct slot *slot, uint8_t *bytes,
                        uint32_t size)
{
    struct value *value = slot->value;
    uint32_t old_length = value->count;
    if (value->kind == VALUE_STRING) {
        for (uint8_t *nul = bytes; (nul = memchr(nul, 0, size - (size_t)(nul - bytes)));)
            *nul = '0';
        value_set_string(value, &generator->prog->arena, bytes, size, false);
    } else {
        value_set_bytes(value, &generator->prog->arena, bytes, size);
        follow_length(slot, old_length);
    }
}

static void borrow_bytes(struct mutator *mutator, struct havoc *havoc)
{
    struct prog *other =
        mutator->partner && rng_percent(havoc->rng, 35) ? mutator->partner(mutator->context) : NULL;
    struct slot slot;
    if (pick_value(&mutator->generator, other ? other : mutator->generator.prog, weigh_bytes,
                   &slot)) {
        havoc->other = slot.value->bytes;
        havoc->other_size = slot.value->count;
    }
}

bool mutate_bytes(struct mutator *mutator)
{
    static uint8_t scratch[MOST_BYTES];
    struct generator *generator = &mutator->generator;
    struct slot slot;
    if (!pick_value(generator, generator->prog, weigh_bytes, &slot))
        return false;
    struct value *value = slot.value;
    struct havoc havoc = {.rng = generator->rng, .api = generator->prog->api, .data = scratch};
    havoc.capacity = room_of(&slot, MOST_BYTES);
    havoc.size = MIN_OF(value->count, havoc.capacity);
    havoc.is_text = value->kind == VALUE_STRING || type_is_char(value->type->target);
    if (havoc.size)
        memcpy(scratch, value->bytes, havoc.size);
    borrow_bytes(mutator, &havoc);
    havoc_run(&havoc);
    store_bytes(generator, &slot, scratch, havoc.size);
    return true;
}

static uint32_t weigh_room(const struct value *value, const struct stmt *load)
{
    return value == &load->value && stmt_is_array(load) && !load->operand_count &&
           is_open_array(value) && type_is_byte(value->type->target) &&
           (value->kind == VALUE_ZERO || value->kind == VALUE_BYTES) &&
           load->count >= value->count + LEAST_NOISE;
}

// Room may be there because the library reads that far, as it does of a picture or a sound. Zeros
// give a coder nothing to do, so it gets a random walk.
bool mutate_noise(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    if (!pick_value(generator, generator->prog, weigh_room, &slot))
        return false;
    uint32_t size = MIN_OF(slot.user->count, MOST_NOISE),
             stride = 2 + rng_scaled(generator->rng, 8);
    uint8_t *bytes = arena_alloc(&generator->prog->arena, size), level = 128;
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = level += rng_below(generator->rng, stride + 1) - stride / 2;
    value_set_bytes(slot.value, &generator->prog->arena, bytes, size);
    return true;
}

bool edit_bytes(struct generator *generator, struct slot *slot, struct edit edit)
{
    static uint8_t scratch[MOST_BYTES];
    struct value *value = slot->value;
    if (edit.size == edit.replaced && value->kind == VALUE_BYTES) {
        memcpy(value->bytes + edit.offset, edit.bytes, edit.size);
        return true;
    }
    uint32_t rest = value->count - edit.offset - edit.replaced;
    uint32_t size = edit.offset + edit.size + rest;
    if (!is_open_array(value) || !type_is_byte(value->type->target) ||
        size > room_of(slot, MOST_BYTES))
        return false;
    if (value->count) {
        memcpy(scratch, value->bytes, edit.offset);
        memcpy(scratch + size - rest, value->bytes + value->count - rest, rest);
    }
    memcpy(scratch + edit.offset, edit.bytes, edit.size);
    store_bytes(generator, slot, scratch, size);
    return true;
}

static uint32_t weigh_resizable(const struct value *value, const struct stmt *load)
{
    return value == &load->value && stmt_is_array(load) && is_open_array(value) &&
           value->kind != VALUE_STRING && !load->operand_count;
}

// Inserts or removes an element that has a value of its own.
static void resize_group(struct generator *generator, struct slot *slot)
{
    struct value *group = slot->value;
    uint32_t length = value_length(group);
    uint32_t position = rng_below(generator->rng, length);
    if (length > 1 && (length >= MOST_ITEMS || rng_percent(generator->rng, 40))) {
        memmove(&group->items[position], &group->items[position + 1],
                (length - position - 1) * sizeof *group->items);
        group->count = length - 1;
        slot->user->count--;
        return;
    }
    struct slot last = {.type = slot->type->target, .user = slot->user};
    last.value = value_item(group, &generator->prog->arena, length);
    slot->user->count++;
    if (last.value)
        generate_slot(generator, &last, RULE_NON_NULL);
}

static void resize_numbers(struct generator *generator, struct slot *slot)
{
    struct value *value = slot->value;
    uint32_t size = slot->type->target->size;
    uint32_t old_length = value_length(value);
    size_t total =
        (size_t)size *
        (1 + rng_below(generator->rng, MIN_OF(old_length * 2 + 2, MOST_BYTES / 4 / size)));
    uint8_t *bytes = arena_alloc(&generator->prog->arena, total);
    for (size_t i = 0; i < total; i++)
        bytes[i] = value->bytes[i % value->count];
    value->bytes = bytes;
    value->count = (uint32_t)total;
    follow_length(slot, old_length);
}

// Blank room in such an array is wasted, and hides from comparisons which bytes were read.
static bool is_only_read(struct generator *generator, const struct stmt *array)
{
    const struct stmt *call = pick_taker(generator, array).call;
    for (uint32_t i = 0; call && i < call->operand_count; i++)
        if (stmt_object(call->operands[i]) == array)
            return call->function->params[i].type->const_target;
    return false;
}

bool mutate_resize(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    if (!pick_value(generator, generator->prog, weigh_resizable, &slot) ||
        slot.type->target->size > MOST_BYTES / 4)
        return false;
    struct stmt *load = slot.user;
    uint32_t length = value_length(slot.value);
    if (!type_is_plain_data(slot.type) || slot.value->kind == VALUE_GROUP) {
        resize_group(generator, &slot);
    } else if (length > 0 && rng_percent(generator->rng, 60)) {
        resize_numbers(generator, &slot);
    } else if (type_is_byte(slot.type->target) && is_only_read(generator, load)) {
        load->count = buffers_fill(generator->prog, generator->rng, slot.value, INVENTED_SIZE);
    } else {
        // Room that was there may be a terminator, so some always stays.
        uint32_t bytes = rng_scaled(generator->rng, rng_percent(generator->rng, 90) ? 12 : 17);
        load->count = length + (load->count > length) + bytes / slot.type->target->size;
    }
    return true;
}
