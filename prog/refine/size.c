// Rules that size an argument by a call's result.
#include "prog/generate/sizing.h"
#include "prog/refine/refiner.h"

enum {
    USUAL_ROWS = 16, // Where the rules give only one of the two lengths.
    USUAL_ROW = 256,
};

// What the rules ask of an argument's array, and of the rows that its elements point to.
struct demand {
    struct extent extents[2];
    bool is_by_call, is_by_integers;
};

bool refine_is_settled_length(const struct subject *subject, uint32_t i)
{
    const struct rule *rule = subject->rules[i];
    for (uint32_t j = 0; rule->kind == RULE_EQUAL && j < subject->rule_count; j++) {
        const struct rule *other = subject->rules[j];
        bool settles = rule_has(other, TRAIT_BOUNDS) ||
                       (other->kind == RULE_EQUAL && j < i && other->force <= rule->force);
        if (settles && rule_same_path(&other->path, &rule->path))
            return true;
    }
    return false;
}

// That of an argument, or of the rows that it points to.
static bool is_about_room(const struct rule *rule)
{
    return rule->kind == RULE_ARRAY_LEN && rule->function &&
           (rule->path.depth == 1 || (rule->path.depth == 2 && rule->path.steps[1] == STEP_EACH));
}

static struct demand gather(const struct subject *subject, uint32_t argument)
{
    struct demand demand = {0};
    for (uint32_t i = 0; i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule->kind == RULE_EQUAL && rule->operands[0].path.steps[0] == argument)
            demand.is_by_integers |= refine_is_settled_length(subject, i);
        if (!is_about_room(rule) || rule->path.steps[0] != argument)
            continue;
        if (rule->operand_count > 1 || rule->operands[0].kind != OPERAND_NUMBER) {
            demand.is_by_integers = true;
            continue;
        }
        struct extent *extent = &demand.extents[rule->path.depth - 1];
        if (rule->other || !extent->function)
            *extent = (struct extent){rule->other, (uint32_t)rule->operands[0].number};
        demand.is_by_call |= rule->other != NULL;
    }
    return demand;
}

static bool can_ask(struct refiner *refiner, const struct slot *slot, struct extent extent)
{
    struct stmt *arguments[LIMIT_ARGUMENTS];
    return !extent.function || sizing_find_arguments(refiner->prog, refiner->rules, extent.function,
                                                     slot->user, slot_pointee(slot), arguments);
}

bool refine_is_sized_by_call(struct refiner *refiner, struct stmt *call, const struct rule *rule)
{
    const struct subject *subject =
        is_about_room(rule) ? rules_of(refiner->rules, call->function) : NULL;
    if (!subject || !subject->asks_size)
        return false;
    struct demand demand = gather(subject, rule->path.steps[0]);
    if (!demand.is_by_call || demand.is_by_integers)
        return false;
    struct slot slot = slot_of_argument(refiner->rules, call, rule->path.steps[0]);
    return can_ask(refiner, &slot, demand.extents[0]) && can_ask(refiner, &slot, demand.extents[1]);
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
    if (slot_is_null(&slot) || (!slot_pointee(&slot) && !refiner->generator) ||
        sizing_holds(refiner->prog, refiner->rules, &slot, outer, has_rows ? &row : NULL))
        return true;
    if (!refiner_mends(refiner, "an array does not have the size that a call gives"))
        return false;
    refiner->restart = true;
    return sizing_set(refiner->prog, refiner->rules, &slot, outer, has_rows ? &row : NULL);
}
