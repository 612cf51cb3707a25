// Gives a buffer the size that the library names for it, as careful callers do.
#include "afl-mutator/mutations/mutations.h"
#include "prog/generate/buffers.h"
#include "prog/generate/lifetime.h"
#include "prog/generate/sizing.h"
#include "prog/technique.h"

static bool is_told_room(const struct slot *slot)
{
    const struct stmt *array = slot_pointee(slot);
    return array && stmt_is_array(array) && type_is_byte(array->type->target) &&
           !slot->type->const_target && slot->usage->is_measured &&
           (slot->usage->is_exact || !type_is_char(slot->type->target)) &&
           !usage_has(slot->usage, RULE_ARRAY_LEN);
}

bool mutate_size(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct prog *prog = generator->prog;
    struct stmt *call = pick_call(generator), *arguments[LIMIT_ARGUMENTS];
    if (!call || !call->operand_count || !technique_is_on(TECHNIQUE_SIZES))
        return false;
    struct slot slot =
        slot_of_argument(generator->rules, call, rng_below(generator->rng, call->operand_count));
    lifetime_until(prog, generator->rules, call->index);
    if (!is_told_room(&slot))
        return false;
    struct extent extent = {.count = 1};
    uint32_t total = 0;
    for (uint32_t i = 0; i < generator->rules->sizer_count; i++) {
        const struct function *function = generator->rules->sizers[i];
        if (sizing_find_arguments(prog, generator->rules, function, call, slot_pointee(&slot),
                                  arguments) &&
            rng_takes(generator->rng, &total, 1))
            extent.function = function;
    }
    return extent.function && sizing_set(prog, generator->rules, &slot, extent, NULL);
}
