// Arguments that no caller may pass: the wrong kind of handle, or an object that is released, lent
// or inside its own holder.
#include "prog/generate/lifetime.h"
#include "prog/refine/refiner.h"

static bool is_passed_twice(struct stmt *call, uint32_t argument)
{
    const struct stmt *object = stmt_whole(call->operands[argument]);
    for (uint32_t i = 0; object->life.family && i < call->operand_count; i++)
        if (i != argument && stmt_whole(call->operands[i]) == object)
            return true;
    return false;
}

// Storing an object in a relative of its own could tie a knot. Gives the rule that says so, or
// NULL.
static const struct rule *joins_own_family(const struct subject *subject, struct stmt *call,
                                           uint32_t argument)
{
    const struct stmt *family = lifetime_family(call->operands[argument]);
    for (uint32_t i = 0; family && i < subject->rule_count; i++) {
        const struct rule *rule = subject->rules[i];
        if (rule_has(rule, TRAIT_STORES) && rule->path.depth == 1 &&
            rule->path.steps[0] == argument &&
            lifetime_family(call->operands[rule->operands[0].path.steps[0]]) == family)
            return rule;
    }
    return NULL;
}

// Whether a `void*` that stands for a handle is given the program's own bytes.
static bool is_made_up(const struct slot *slot, const struct stmt *pointee)
{
    const struct sort *sort = slot->usage->sort;
    return sort && sort->producer_count && !type_is_record(sort->type) &&
           pointee->kind == STMT_LOAD && !slot->usage->is_exact &&
           !usage_has(slot->usage, RULE_ARRAY_LEN);
}

// Whether a pointer to numbers or structs, which no rule gives a length, leads to none.
static bool points_to_nothing(const struct slot *slot, const struct value *value)
{
    const struct type *target = slot->type->target;
    const struct stmt *object = value->place.stmt;
    if (target->size < 2 || slot->usage->is_exact ||
        slot->usage->kinds & (RULE_BIT(RULE_END_OF) | RULE_BIT(RULE_WITHIN)))
        return false;
    return value->kind == VALUE_END ||
           (value->kind == VALUE_ADDRESS && stmt_is_array(object) && !object->operand_count &&
            !stmt_count(object) && !usage_has(slot->usage, RULE_ARRAY_LEN));
}

// A `const` number is meant as it is, and other rules may settle the argument.
static const char *integer_mismatch_of(const struct slot *slot)
{
    const uint64_t settling = rule_kinds_with(TRAIT_BOUNDS) | rule_kinds_with(TRAIT_FILE) |
                              rule_kinds_with(TRAIT_MEASURES);
    struct stmt *source = slot_source(slot);
    if (!slot->usage->sort || slot->usage->kinds & settling || source->value.kind == VALUE_READ ||
        source->value.domain == DOMAIN_FIXED)
        return NULL;
    if (source->life.sort != slot->usage->sort)
        return "it makes up a handle that only the library makes";
    return lifetime_is_foreign(source, stmt_object(slot->user->operands[0]))
               ? "a handle is given to another object than the one that issued it"
               : NULL;
}

// What is wrong with the kind of thing that an argument is, whatever has become of it; else NULL.
static const char *mismatch_of(const struct slot *slot)
{
    if (type_is_integer(slot->type))
        return integer_mismatch_of(slot);
    const struct value *value = slot->type->kind == TYPE_POINTER ? slot_value(slot) : NULL;
    const struct stmt *pointee = value ? slot_pointee(slot) : NULL;
    if (type_mixes_handles(slot->type, (*slot->operand)->type) ||
        (pointee && type_mixes_handles(slot->type->target, stmt_unit_type(pointee))))
        return "one kind of handle is passed as another";
    if (!value || value->kind == VALUE_ZERO)
        return NULL;
    if (pointee && is_made_up(slot, pointee))
        return "it makes up a handle that only the library makes";
    return points_to_nothing(slot, value) ? "a pointer to one thing points to none" : NULL;
}

// What a call lends of its only argument, and of the same sort, may be that very object.
static const struct stmt *identity_of(const struct stmt *object)
{
    const struct life *life = &object->life;
    bool is_same = object->kind == STMT_CALL && object->operand_count == 1 && life->borrowed &&
                   life->parent && life->parent->life.sort == life->sort;
    return is_same ? identity_of(life->parent) : object;
}

static bool is_inside(const struct stmt *inner, const struct stmt *outer)
{
    for (unsigned steps = 0; inner && steps < LIMIT_NESTING; steps++) {
        if (identity_of(inner) == identity_of(outer))
            return true;
        const struct life *life = &inner->life;
        inner = life->holder ? life->holder : life->borrowed ? life->parent : NULL;
    }
    return false;
}

bool refine_held(struct refiner *refiner, struct stmt *call, const struct rule *rule)
{
    struct slot slot = slot_of_argument(refiner->rules, call, rule->path.steps[0]);
    const struct stmt *item = stmt_object(*slot.operand);
    const struct stmt *holder = stmt_object(call->operands[rule->operands[0].path.steps[0]]);
    if (!item->life.maker || !is_inside(holder, item))
        return true;
    // To be stored, an object must be a stranger to its holder, which rules out any knot.
    return refiner_replace(refiner, &slot, RULE_APART, "an object is put inside itself");
}

static const char *misuse_of(const struct subject *subject, struct stmt *call, uint32_t i,
                             const struct rule **rule)
{
    const struct usage *usage = &subject->usages[i];
    const struct type *param = call->function->params[i].type;
    struct stmt *operand = call->operands[i];
    if (!operand->life.family)
        return NULL;
    if (lifetime_is_dead(operand))
        return stmt_origin(operand)->life.is_view
                   ? "a view is used after its object was changed or released"
                   : "an object is used after its release";
    if (stmt_origin(operand)->life.is_const && param->kind == TYPE_POINTER && !param->const_target)
        return "a constant object is passed for writing";
    bool consumes = (usage->kinds | usage->pointee_kinds) & rule_kinds_with(TRAIT_CONSUMES);
    if ((consumes || usage_has(usage, RULE_INIT)) && stmt_object(operand)->life.is_busy)
        return "a callback releases or resets the object that is calling it, or one that it is "
               "lent";
    if (consumes && (stmt_object(operand)->life.borrowed || is_passed_twice(call, i)))
        return "an object is released or given away by one who does not own it";
    bool is_stored = usage->kinds & rule_kinds_with(TRAIT_STORES);
    *rule = is_stored ? joins_own_family(subject, call, i) : NULL;
    return *rule ? "an object is given to a relative of its own" : NULL;
}

const char *refine_find_misuse(struct refiner *refiner, struct stmt *call, uint32_t argument)
{
    struct slot slot = slot_of_argument(refiner->rules, call, argument);
    const char *mismatch = mismatch_of(&slot);
    return mismatch ? mismatch
                    : misuse_of(rules_of(refiner->rules, call->function), call, argument,
                                &refiner->breach.rule);
}
