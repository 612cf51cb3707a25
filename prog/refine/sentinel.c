// Arrays that end in a sentinel. A zero one is room after the array's value, which is not in the
// payload, so no edit of the bytes can reach it.
#include "prog/generate/lifetime.h"
#include "prog/refine/refiner.h"
#include "prog/value.h"

static bool is_all_zero(const struct value *value)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        if (!is_all_zero(&value->items[i]))
            return false;
    return value->kind == VALUE_GROUP || value_is_blank(value) ||
           (value->kind == VALUE_INT && !value->bits);
}

static bool end_with_zero(struct refiner *refiner, struct stmt *array)
{
    uint32_t length = value_length(&array->value);
    if (length < array->count ||
        (!refiner->generator && length && is_all_zero(&array->value.items[length - 1])))
        return true;
    if (!refiner_mends(refiner, "an array has no sentinel"))
        return false;
    array->count = length + 1;
    return true;
}

static bool is_made_by(const struct value *row, const struct function *macro)
{
    return row->kind == VALUE_READ && !row->place.step_count &&
           stmt_origin(row->place.stmt)->function == macro;
}

static bool end_with_macro(struct refiner *refiner, struct stmt *array,
                           const struct function *macro)
{
    struct value *rows = &array->value;
    uint32_t length = value_length(rows), kept = 0;
    if (length && is_made_by(&rows->items[length - 1], macro))
        return true;
    if (!refiner_mends(refiner, "an array has no sentinel"))
        return false;
    // A row that was added after the sentinel moves before it.
    for (uint32_t i = 0; i < length; i++)
        if (!is_made_by(&rows->items[i], macro))
            rows->items[kept++] = rows->items[i];
    rows->count = kept;
    array->count = kept + 1;
    uint32_t at = array->index;
    value_set_reference(value_item(rows, &refiner->prog->arena, kept), VALUE_READ,
                        prog_insert_call(refiner->prog, &at, macro, NULL));
    return refiner->restart = true;
}

bool refine_sentinel(struct refiner *refiner, struct slot *slot)
{
    const struct function *macro = refiner->rule->other;
    struct stmt *array = slot_pointee(slot);
    // What a call has given is taken on trust, and a zero element alone is an empty table.
    if (!array || (!macro && array->kind == STMT_LOAD && !stmt_is_array(array) &&
                   !refiner->generator && is_all_zero(&array->value)))
        return true;
    if (stmt_is_array(array) && !array->operand_count &&
        type_accepts(slot->type->target, array->type->target) &&
        (array->value.kind == VALUE_GROUP || array->value.kind == VALUE_ZERO))
        return macro ? end_with_macro(refiner, array, macro) : end_with_zero(refiner, array);
    struct slot table = *slot;
    table.usage = &(struct usage){.name = "", .kinds = RULE_BIT(RULE_TERMINATED)};
    return refiner_replace(refiner, &table, RULE_NON_NULL, "an array has no sentinel");
}

static bool has_as_table(const struct rules *rules, const struct value *value,
                         const struct stmt *array)
{
    const struct subject *record = rules_of_record(rules, value->type);
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++) {
        const struct value *item = &value->items[i];
        bool is_table = record && usage_has(&record->usages[i], RULE_TERMINATED) &&
                        item->place.stmt && stmt_object(item->place.stmt) == array;
        if (is_table || has_as_table(rules, item, array))
            return true;
    }
    return false;
}

bool refine_is_table(const struct refiner *refiner, const struct stmt *array)
{
    for (uint32_t i = array->index + 1; i < refiner->prog->count; i++) {
        struct stmt *stmt = refiner->prog->stmts[i];
        uint32_t field = 0;
        const struct stmt *holder = stmt->kind == STMT_UPDATE ? update_object(stmt, &field) : NULL;
        const struct usage *usages = NULL;
        if (holder)
            usages = &rules_of_record(refiner->rules, holder->type)->usages[field];
        else if (stmt->kind == STMT_CALL)
            usages = rules_of(refiner->rules, stmt->function)->usages;
        for (uint32_t j = 0; usages && j < stmt->operand_count; j++)
            if (usage_has(&usages[j], RULE_TERMINATED) && stmt_object(stmt->operands[j]) == array)
                return true;
        if (stmt->kind == STMT_LOAD && has_as_table(refiner->rules, &stmt->value, array))
            return true;
    }
    return false;
}
