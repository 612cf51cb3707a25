// Puts into a program what the library compared its values with (Hopper, 3.3.2): in place of what
// was seen if that can be found, and otherwise anywhere.
#include "afl-mutator/mutations/clues.h"
#include "afl-mutator/mutations/mutations.h"
#include "prog/value.h"

static const struct clue *current; // For the functions that weigh values.

static uint32_t weigh_match(const struct value *value, const struct stmt *load)
{
    // Blank room is not empty.
    bool has_room = value->kind == VALUE_ZERO && (value != &load->value || load->count);
    return MIN_OF(clue_count(current, value), 8) +
           (!has_room && clue_is_length(current, value) ? 4 : 0);
}

static uint32_t weigh_any(const struct value *value, const struct stmt *load)
{
    (void)load;
    if (value->domain == DOMAIN_FIXED)
        return 0;
    if (value->kind == VALUE_ZERO)
        return current->is_number && clue_count_blanks(current, value->type) > 0;
    if (value->kind == VALUE_INT)
        return current->is_number && value->type->size >= current->wanted_size ? 2 : 0;
    return (value->kind == VALUE_STRING || value->kind == VALUE_BYTES) &&
                   value->type->kind == TYPE_ARRAY
               ? 3
               : 0;
}

// The comparison may have been for less or more.
static uint64_t wanted_number(struct rng *rng, const struct clue *clue)
{
    uint64_t bits = clue_number(clue->wanted, clue->wanted_size);
    return rng_percent(rng, 85) ? bits : bits + 2 * (uint64_t)rng_below(rng, 2) - 1;
}

// What is zero is left out of a program, so a field may have to be made first.
static struct value *pick_blank(struct generator *generator, const struct clue *clue,
                                struct value *value)
{
    while (value->type->kind == TYPE_STRUCT) {
        const struct members *fields = value->type->members;
        uint32_t picked = 0, total = 0;
        for (uint32_t i = 0; i < fields->count; i++)
            if (rng_takes(generator->rng, &total, clue_count_blanks(clue, fields->items[i].type)))
                picked = i;
        value = value_item(value, &generator->prog->arena, picked);
    }
    return value;
}

static void set_integer(struct rng *rng, const struct clue *clue, struct value *value)
{
    uint64_t bits = wanted_number(rng, clue);
    if (value->type->kind == TYPE_ENUM && value->domain == DOMAIN_FIXED)
        value_set_fixed(value, clue_number(clue->wanted, clue->wanted_size));
    else
        value_set_int(value, wire_extend(bits, 8 * clue->wanted_size, rng_percent(rng, 25)));
}

static bool write_bytes(struct generator *generator, const struct clue *clue, struct slot *slot,
                        struct edit edit, bool is_reversed)
{
    uint8_t number[sizeof(uint64_t)];
    uint64_t bits = clue->is_number ? wanted_number(generator->rng, clue) : 0;
    for (unsigned i = 0; clue->is_number && i < clue->wanted_size; i++)
        number[is_reversed ? clue->wanted_size - 1U - i : i] = (uint8_t)(bits >> 8 * i);
    edit.bytes = clue->is_number ? number : clue->wanted;
    edit.size = clue->wanted_size;
    return edit_bytes(generator, slot, edit);
}

// The new bytes differ from each other, so that the next comparison tells which were read.
static bool lengthen(struct generator *generator, const struct clue *clue, struct slot *slot)
{
    uint32_t size = (uint32_t)wanted_number(generator->rng, clue) - slot->value->count;
    uint8_t *bytes = arena_alloc(&generator->prog->arena, size);
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)('0' + rng_below(generator->rng, 75));
    return edit_bytes(generator, slot, (struct edit){slot->value->count, 0, bytes, size});
}

static bool replace_seen(struct generator *generator, const struct clue *clue, struct slot *slot)
{
    if (clue_is_length(clue, slot->value) &&
        (!clue_count(clue, slot->value) || rng_percent(generator->rng, 70)))
        return lengthen(generator, clue, slot);
    bool is_reversed;
    uint32_t which = rng_below(generator->rng, clue_count(clue, slot->value));
    struct edit edit = {clue_place(clue, slot->value, which, &is_reversed), clue->seen_size, NULL,
                        0};
    return write_bytes(generator, clue, slot, edit, is_reversed);
}

// Formats start with their magic, and a keyword is often the whole string.
static bool write_anywhere(struct generator *generator, const struct clue *clue, struct slot *slot)
{
    struct rng *rng = generator->rng;
    uint32_t length = slot->value->count, dice = rng_below(rng, 100);
    struct edit edit = {.offset = dice < 30 ? 0 : rng_below(rng, length + 1)};
    if (dice < 60 && clue->is_number)
        edit.offset -= edit.offset % clue->wanted_size;
    if (dice < 15 && !clue->is_number)
        edit.replaced = length;
    else if (rng_percent(rng, 70))
        edit.replaced = MIN_OF(clue->wanted_size, length - edit.offset);
    return write_bytes(generator, clue, slot, edit, rng_percent(rng, 35));
}

bool mutate_compare(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct rng *rng = generator->rng;
    struct clues *clues = mutator->clues ? mutator->clues(mutator->context) : NULL;
    if (!clues || clues->matched_count + clues->loose_count == 0)
        return false;
    bool is_matched = rng_below(rng, clues->places + 2 * clues->loose_count) < clues->places ||
                      (clues->matched_count && rng_percent(rng, 30));
    current =
        is_matched ? clues_next_matched(clues) : &clues->loose[rng_below(rng, clues->loose_count)];
    struct slot slot;
    if (!pick_value(generator, generator->prog, is_matched ? weigh_match : weigh_any, &slot))
        return false;
    if (slot.type->kind == TYPE_ARRAY || slot.value->kind == VALUE_BYTES)
        return (is_matched ? replace_seen : write_anywhere)(generator, current, &slot);
    set_integer(rng, current, pick_blank(generator, current, slot.value));
    return true;
}
