// Mutations that replace a whole value: a field, an element or a pointer (Hopper, 3.3.2).
#include "afl-mutator/mutations/mutations.h"
#include "prog/value.h"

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
