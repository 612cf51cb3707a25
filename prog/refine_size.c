// Rules that size an argument by a call's result.
#include "prog/refiner.h"
#include "prog/sizing.h"

enum {
    USUAL_ROWS = 16, // Where the rules give only one of the two lengths.
    USUAL_ROW = 256,
};

// What the rules ask of an argument's array, and of the rows that its elements point to.
struct demand {
    struct extent extents[2];
    bool is_by_call;
};

static struct demand gather(const struct subject *subject, uint32_t argument)
{
    struct demand demand = {0};
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind != RULE_ARRAY_LEN || rule->path.steps[0] != argument ||
            rule->path.depth > 2 || rule->operand_count > 1 ||
            rule->operands[0].kind != OPERAND_NUMBER ||
            (rule->path.depth == 2 && rule->path.steps[1] != STEP_EACH))
            continue;
        struct extent *extent = &demand.extents[rule->path.depth - 1];
        if (rule->other || !extent->function)
            *extent = (struct extent){rule->other, (uint32_t)rule->operands[0].number};
        demand.is_by_call |= rule->other != NULL;
    }
    return demand;
}

bool refine_is_sized_by_call(const struct subject *subject, const struct rule *rule)
{
    return rule->kind == RULE_ARRAY_LEN && rule->function &&
           gather(subject, rule->path.steps[0]).is_by_call;
}

static bool can_ask(struct refiner *refiner, const struct slot *slot, struct extent extent)
{
    struct stmt *arguments[LIMIT_ARGUMENTS];
    return !extent.function || sizing_find_arguments(refiner->prog, refiner->rules, extent.function,
                                                     slot->user, slot_pointee(slot), arguments);
}

bool refine_size_by_call(struct refiner *refiner, struct stmt *call, uint32_t argument)
{
    struct slot slot = slot_of_argument(refiner->rules, call, argument);
    struct demand demand = gather(rules_of(refiner->rules, call->function), argument);
    struct extent outer = demand.extents[0], row = demand.extents[1];
    const struct type *element = slot.type->target;
    bool has_rows = type_holds_rows(element);
    outer.count = outer.count ? outer.count : USUAL_ROWS;
    row.count = row.count ? row.count : USUAL_ROW;
    // Where the size cannot be asked for, the rule says nothing.
    if (slot_is_null(&slot) || (!slot_pointee(&slot) && !refiner->generator) ||
        !can_ask(refiner, &slot, outer) || !can_ask(refiner, &slot, row) ||
        sizing_holds(refiner->prog, refiner->rules, &slot, outer, has_rows ? &row : NULL))
        return true;
    if (!refiner_mends(refiner, "an array does not have the size that a call gives"))
        return false;
    refiner->restart = true;
    return sizing_set(refiner->prog, refiner->rules, &slot, outer, has_rows ? &row : NULL);
}
