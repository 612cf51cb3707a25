#include "prog/refine/tie.h"

#include "api/lexicon.h"
#include "prog/generate/lifetime.h"

enum {
    MOST_SLOTS = 32,
    MOST_DEPTH = 3,
    LEAST_TELLING = 5, // A smaller number may match by chance, so it needs a length's name.
};

// The arguments of a call, or the fields of a struct.
struct siblings {
    struct slot slots[MOST_SLOTS];
    uint32_t count;
};

struct tier {
    struct prog *prog;
    const struct rules *rules;
    struct stmt *call;
    bool has_tied;
};

// VALUE_ZERO if the number is neither the array's length nor its size.
static enum value_kind measure_of(const struct stmt *array, uint64_t number)
{
    if (!array || !stmt_is_array(array) || array->operand_count)
        return VALUE_ZERO;
    if (number == stmt_length(array))
        return VALUE_LENGTH;
    return number == stmt_count(array) * stmt_unit_size(array) ? VALUE_SIZE : VALUE_ZERO;
}

static void tie_number(struct tier *tier, struct slot number, const struct siblings *siblings)
{
    const char *name = number.usage ? number.usage->name : "";
    // A length may be passed by its address, to be written back.
    if (number.type->kind == TYPE_POINTER &&
        (slot_elements(&number) != 1 ||
         !slot_step(tier->prog, tier->rules, tier->call, &number, 0)))
        return;
    const struct value *value = slot_value(&number);
    if (number.type->kind != TYPE_INT || number.type->size == 1 || !value ||
        value->kind != VALUE_INT || !value->bits || name_means(name, MEANING_FLAGS))
        return;
    bool is_free = value->domain == DOMAIN_ANY;
    if (!name_means(name, MEANING_AMOUNT) && !(is_free && value->bits >= LEAST_TELLING))
        return;
    for (uint32_t i = 0; i < siblings->count; i++) {
        struct stmt *array = slot_pointee(&siblings->slots[i]);
        enum value_kind kind = measure_of(array, value->bits);
        if (kind != VALUE_ZERO) {
            tier->has_tied |= slot_refer(tier->prog, &number, kind, array);
            return;
        }
    }
}

static void tie_siblings(struct tier *tier, const struct siblings *siblings, unsigned depth)
{
    for (uint32_t i = 0; i < siblings->count; i++) {
        struct slot slot = siblings->slots[i];
        tie_number(tier, slot, siblings);
        if (depth == MOST_DEPTH || (slot.type->kind == TYPE_POINTER &&
                                    !slot_step(tier->prog, tier->rules, tier->call, &slot, 0)))
            continue;
        struct siblings fields = {0};
        uint32_t count = slot.type->kind == TYPE_STRUCT ? slot.type->members->count : 0;
        for (uint32_t j = 0; j < MIN_OF(count, MOST_SLOTS); j++) {
            fields.slots[fields.count] = slot;
            fields.count +=
                slot_step(tier->prog, tier->rules, tier->call, &fields.slots[fields.count], j);
        }
        tie_siblings(tier, &fields, depth + 1);
    }
}

bool tie_lengths(struct prog *prog, const struct rules *rules, struct stmt *call)
{
    struct tier tier = {prog, rules, call, false};
    struct siblings arguments = {.count = MIN_OF(call->operand_count, MOST_SLOTS)};
    lifetime_until(prog, rules, call->index);
    for (uint32_t i = 0; i < arguments.count; i++)
        arguments.slots[i] = slot_of_argument(rules, call, i);
    tie_siblings(&tier, &arguments, 0);
    return tier.has_tied;
}
