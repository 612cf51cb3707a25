// Mutations of one value, by its type (Hopper, 3.3.2). What a rule has fixed is left alone.
#include "afl-mutator/mutations/havoc.h"
#include "afl-mutator/mutations/mutations.h"
#include "api/family.h"
#include "api/names.h"
#include "prog/generate/buffers.h"
#include "prog/generate/invent.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"

#include <string.h>
#include <strings.h>

enum {
    MOST_BYTES = LIMIT_SAMPLE_SIZE,
    MOST_ROOM = 1 << 20,
    MOST_ITEMS = 64,
    LEAST_NOISE = 256,
    MOST_NOISE = 8192,
};

static uint64_t changed_bits(struct generator *generator, const struct value *value,
                             const struct usage *usage)
{
    struct rng *rng = generator->rng;
    struct value fresh = {.type = value->type, .bit_width = value->bit_width, .bits = value->bits};
    if (rng_percent(rng, 35) && family_draw_sibling(generator->prog->api, rng, &fresh.bits))
        return fresh.bits;
    if (rng_percent(rng, 30) && invent_from_family(rng, generator->prog->api, &fresh, usage))
        return rng_percent(rng, 20) ? value->bits ^ fresh.bits : fresh.bits;
    unsigned width = value_width(value);
    uint32_t dice = rng_below(rng, 100);
    if (dice < 30)
        return value->bits +
               (rng_percent(rng, 50) ? 1 + rng_scaled(rng, 4) : ~(uint64_t)rng_scaled(rng, 4));
    if (dice < 48) // Flags and fields mostly sit in the low bits.
        return value->bits ^
               UINT64_C(1) << rng_below(rng, rng_percent(rng, 70) ? MIN_OF(width, 10) : width);
    if (dice < 52)
        return value->bits ^ (rng_next(rng) & 0xff) << (8 * rng_below(rng, (width + 7) / 8));
    if (dice < 60)
        return invent_boundary(rng, width);
    invent_integer(rng, generator->prog->api, &fresh, false);
    return dice < 65 ? value->bits | fresh.bits : fresh.bits;
}

static void change_integer(struct generator *generator, struct value *value,
                           const struct usage *usage)
{
    if (value->type->kind == TYPE_ENUM && value->type->members->count) {
        invent_integer(generator->rng, generator->prog->api, value, false);
        return;
    }
    struct value old = *value;
    value_set_int(value, changed_bits(generator, value, usage));
    // Refinement would restore a domain that a rule still asks for, but keeping it is cheaper.
    if (old.domain == DOMAIN_RANGE && rng_percent(generator->rng, 97)) {
        old.bits = value_fold(value->bits, old.low, old.high);
        *value = old;
    }
}

static uint32_t weigh_integer(const struct value *value, const struct stmt *load)
{
    if (!type_is_integer(value->type))
        return 0;
    if (value->kind == VALUE_INT &&
        (value->domain != DOMAIN_FIXED || value->type->kind == TYPE_ENUM))
        return value == &load->value ? 32 : 12;
    // A length that was only a habit may be something else.
    return value->kind == VALUE_LENGTH || value->kind == VALUE_READ;
}

bool mutate_integer(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    if (!pick_value(generator, generator->prog, weigh_integer, &slot) ||
        (slot.value->kind != VALUE_INT && rng_percent(generator->rng, 80)))
        return false;
    change_integer(generator, slot.value,
                   slot.usage ? slot.usage : pick_taker(generator, slot.user).usage);
    return true;
}

// The last word of the name under which a call is given it, or "".
static const char *role_of(struct generator *generator, const struct stmt *load)
{
    const struct usage *usage = pick_taker(generator, load).usage;
    return usage && usage->name ? name_last_word(usage->name) : "";
}

static uint32_t weigh_lone_integer(const struct value *value, const struct stmt *load)
{
    return value == &load->value && value->kind == VALUE_INT && value->type->kind == TYPE_INT &&
           value->domain != DOMAIN_FIXED;
}

// Equal integers with like names may have to stay equal, as the widths of a picture and a codec do.
bool mutate_twins(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct prog *prog = generator->prog;
    struct slot slot;
    if (!pick_value(generator, prog, weigh_lone_integer, &slot))
        return false;
    const char *role = role_of(generator, slot.user);
    uint64_t old = slot.value->bits,
             bits = 1 + rng_below(generator->rng, rng_percent(generator->rng, 60) ? 40 : 160);
    bool has_twin = false;
    for (uint32_t i = 0; *role && i < prog->count; i++) {
        struct stmt *twin = prog->stmts[i];
        if (twin == slot.user || twin->kind != STMT_LOAD ||
            !weigh_lone_integer(&twin->value, twin) || twin->value.bits != old ||
            strcasecmp(role, role_of(generator, twin)) != 0)
            continue;
        value_set_int(&twin->value, bits);
        has_twin = true;
    }
    if (has_twin)
        value_set_int(slot.value, bits);
    return has_twin;
}

static void change_float(struct generator *generator, struct value *value)
{
    if (value->count < value->type->size || rng_percent(generator->rng, 85))
        invent_float(generator->rng, &generator->prog->arena, value, false);
    else
        value->bytes[rng_below(generator->rng, MIN_OF(value->count, 8))] ^=
            (uint8_t)(1U << rng_below(generator->rng, 8));
}

static uint32_t weigh_float(const struct value *value, const struct stmt *load)
{
    (void)load;
    return value->kind == VALUE_BYTES && value->type->kind != TYPE_ARRAY &&
           value->domain != DOMAIN_FIXED;
}

bool mutate_float(struct mutator *mutator)
{
    struct slot slot;
    if (!pick_value(&mutator->generator, mutator->generator.prog, weigh_float, &slot))
        return false;
    change_float(&mutator->generator, slot.value);
    return true;
}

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

static uint32_t weigh_numbers(const struct value *value, const struct stmt *load)
{
    (void)load;
    return is_open_array(value) && value->kind == VALUE_BYTES && value->type->target->size > 1 &&
           value->count >= value->type->target->size;
}

// One number in an array of them.
bool mutate_element(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    if (!pick_value(generator, generator->prog, weigh_numbers, &slot))
        return false;
    struct value element = {.type = slot.type->target};
    size_t size = element.type->size;
    uint8_t *bytes =
        slot.value->bytes + size * rng_below(generator->rng, slot.value->count / (uint32_t)size);
    if (element.type->kind == TYPE_INT) {
        memcpy(&element.bits, bytes, size);
        value_set_int(&element, element.bits);
        change_integer(generator, &element, NULL);
        memcpy(bytes, &element.bits, size);
    } else {
        value_set_bytes(&element, &generator->prog->arena, bytes, size);
        change_float(generator, &element);
        memcpy(bytes, element.bytes, element.count);
    }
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

static uint32_t weigh_composite(const struct value *value, const struct stmt *load)
{
    (void)load;
    if (type_is_record(value->type) && value->kind != VALUE_READ)
        return MIN_OF(value->type->members->count, 16);
    return value->kind == VALUE_GROUP ? MIN_OF(value->count, 16) : 0;
}

// A new value for one field or element; for a union, perhaps for another member.
bool mutate_field(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    if (!pick_value(generator, generator->prog, weigh_composite, &slot))
        return false;
    const struct subject *record = rules_of_record(generator->rules, slot.type);
    uint32_t index =
        rng_below(generator->rng, record ? slot.type->members->count : slot.value->count);
    const struct type *type = type_step(slot.type, index);
    bool is_flexible = type && type->kind == TYPE_ARRAY && !type->count;
    if (!type || (is_flexible && (slot.value != &slot.user->value || stmt_is_array(slot.user))))
        return false;
    if (slot.type->kind == TYPE_UNION)
        value_set_zero(slot.value);
    slot.value = value_item(slot.value, &generator->prog->arena, index);
    slot.type = type;
    slot.usage = record ? &record->usages[index] : NULL;
    return generate_slot(generator, &slot, RULE_ANY);
}

static uint32_t weigh_pointer(const struct value *value, const struct stmt *load)
{
    (void)load;
    return value->type->kind == TYPE_POINTER && value->kind != VALUE_ZERO;
}

bool mutate_null(struct mutator *mutator)
{
    struct slot slot;
    if (!pick_value(&mutator->generator, mutator->generator.prog, weigh_pointer, &slot))
        return false;
    value_set_zero(slot.value);
    return true;
}
