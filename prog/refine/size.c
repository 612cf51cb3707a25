// Rules that size an argument by a call's result.
#include "prog/generate/sizing.h"
#include "prog/refine/refiner.h"

enum {
    USUAL_ROWS = 16, // Where the rules give only one of the two lengths.
    USUAL_ROW = 256,
};

static bool can_ask(struct refiner *refiner, const struct slot *slot, struct extent extent)
{
    struct stmt *arguments[LIMIT_ARGUMENTS];
    return !extent.function || sizing_find_arguments(refiner->prog, refiner->rules, extent.function,
                                                     slot->user, slot_pointee(slot), arguments);
}

bool refine_is_sized_by_call(struct refiner *refiner, struct stmt *call, const struct rule *rule)
{
    const struct subject *subject =
        rule_sizes_argument(rule) ? rules_of(refiner->rules, call->function) : NULL;
    if (!subject || !subject->rooms)
        return false;
    struct room_demand demand = subject->rooms[rule->path.steps[0]];
    if (!demand.is_by_call || demand.is_by_integers)
        return false;
    struct slot slot = slot_of_argument(refiner->rules, call, rule->path.steps[0]);
    return can_ask(refiner, &slot, demand.extents[0]) && can_ask(refiner, &slot, demand.extents[1]);
}

bool refine_size_by_call(struct refiner *refiner, struct stmt *call, uint32_t argument)
{
    struct slot slot = slot_of_argument(refiner->rules, call, argument);
    struct room_demand demand = rules_of(refiner->rules, call->function)->rooms[argument];
    struct extent outer = demand.extents[0], row = demand.extents[1];
    const struct type *element = slot.type->target;
    bool has_rows = type_holds_rows(element);
    outer.count = outer.count ? outer.count : USUAL_ROWS;
    row.count = row.count ? row.count : USUAL_ROW;
    if (slot_is_null(&slot) || (!slot_pointee(&slot) && !refiner->generator) ||
        sizing_holds(refiner->prog, refiner->rules, &slot, outer, has_rows ? &row : NULL))
        return true;
    if (!refiner_mends(refiner, "an array does not have the size that a call gives"))
        return false;
    refiner->restart = true;
    return sizing_set(refiner->prog, refiner->rules, &slot, outer, has_rows ? &row : NULL);
}
