#include "prog/generate/sizing.h"

#include "prog/generate/buffers.h"
#include "prog/generate/lifetime.h"
#include "prog/value.h"

#include <string.h>

static bool measures(struct stmt *operand, const struct stmt *array)
{
    const struct stmt *origin = stmt_origin(operand);
    return array && origin->kind == STMT_LOAD && origin->value.place.stmt == array;
}

static bool fits(const struct rules *rules, const struct function *function, uint32_t i,
                 struct stmt *operand)
{
    const struct type *type = function->params[i].type;
    const struct sort *sort = rules_of(rules, function)->usages[i].sort;
    if (!type_accepts(type, operand->type) || lifetime_is_dead(operand))
        return false;
    return sort ? stmt_object(operand)->life.sort == sort
                : type->kind == TYPE_INT && operand->type->canon == type->canon;
}

// An argument of the same name, else the first that fits.
static struct stmt *own_argument(const struct rules *rules, const struct function *function,
                                 uint32_t i, const struct stmt *call, const struct stmt *array)
{
    struct stmt *found = NULL;
    for (uint32_t j = 0; j < call->operand_count; j++)
        if (fits(rules, function, i, call->operands[j]) && !measures(call->operands[j], array) &&
            (!found || (*function->params[i].name &&
                        strcmp(function->params[i].name, call->function->params[j].name) == 0)))
            found = call->operands[j];
    return found;
}

// The handle that a call was last given along with one of this call's family.
static struct stmt *related_argument(const struct prog *prog, const struct rules *rules,
                                     const struct function *function, uint32_t i,
                                     const struct stmt *call)
{
    const struct stmt *family = NULL;
    for (uint32_t j = 0; !family && j < call->operand_count; j++)
        family = lifetime_family(call->operands[j]);
    for (uint32_t at = call->index; family && at-- > 0;) {
        const struct stmt *earlier = prog->stmts[at];
        for (uint32_t j = 0; earlier->kind == STMT_CALL && j < earlier->operand_count; j++)
            if (lifetime_family(earlier->operands[j]) == family &&
                fits(rules, function, i, earlier->operands[j]))
                return earlier->operands[j];
    }
    return NULL;
}

bool sizing_find_arguments(const struct prog *prog, const struct rules *rules,
                           const struct function *function, const struct stmt *call,
                           const struct stmt *array, struct stmt **arguments)
{
    for (uint32_t i = 0; i < function->param_count; i++) {
        arguments[i] = own_argument(rules, function, i, call, array);
        if (!arguments[i] && rules_of(rules, function)->usages[i].sort)
            arguments[i] = related_argument(prog, rules, function, i, call);
        if (!arguments[i])
            return false;
    }
    return function != call->function && rules_of(rules, function)->weight;
}

struct stmt *sizing_insert_call(struct prog *prog, const struct rules *rules,
                                const struct function *function, struct stmt *call,
                                const struct stmt *array)
{
    struct stmt *arguments[LIMIT_ARGUMENTS];
    if (!sizing_find_arguments(prog, rules, function, call, array, arguments))
        return NULL;
    uint32_t at = call->index;
    return prog_insert_call(prog, &at, function, arguments);
}

static struct stmt *insert_array(struct prog *prog, const struct stmt *before,
                                 const struct type *pointer, uint64_t count, struct stmt *factor,
                                 struct stmt *other)
{
    const struct type *element = buffers_element(prog->api, pointer);
    if (!element->size || count * element->size > LIMIT_OBJECT_SIZE)
        return NULL;
    uint32_t at = before->index;
    struct stmt *array = prog_insert_array(prog, &at, element, (uint32_t)count);
    struct stmt *factors[] = {factor ? factor : other, other};
    array->operands = arena_copy(&prog->arena, factors, sizeof factors);
    array->operand_count = (factor != NULL) + (other != NULL);
    return array;
}

static bool leads_to_call(const struct prog *prog, const struct stmt *stmt)
{
    for (uint32_t i = stmt->index + 1; i < prog->count; i++) {
        struct stmt *user = prog->stmts[i];
        if (stmt_refers_to(user, stmt) && (user->kind != STMT_LOAD || leads_to_call(prog, user)))
            return true;
    }
    return false;
}

// Pruning spares any call on a live object, so the calls that sized an array would pile up.
static void remove_idle_sizers(struct prog *prog, const struct stmt *array)
{
    if (array && array->value.kind == VALUE_ROWS)
        array = array->value.place.stmt;
    for (uint32_t i = 0; array && stmt_is_array(array) && i < array->operand_count; i++) {
        struct stmt *sizer = array->operands[i];
        if (sizer->kind == STMT_CALL && prog_has(prog, sizer) && !stmt_is_tracked(sizer) &&
            !leads_to_call(prog, sizer))
            prog_remove(prog, sizer);
    }
}

bool sizing_set(struct prog *prog, const struct rules *rules, struct slot *argument,
                struct extent extent, const struct extent *row)
{
    struct stmt *call = argument->user, *old = slot_pointee(argument);
    const struct function *functions[] = {extent.function, row ? row->function : NULL};
    struct stmt *sizers[2] = {0};
    for (size_t i = 0; i < 2; i++)
        if (functions[i] && !(sizers[i] = sizing_insert_call(prog, rules, functions[i], call, old)))
            return false;
    struct stmt *rows =
        row ? insert_array(prog, call, argument->type->target, (uint64_t)extent.count * row->count,
                           sizers[0], sizers[1])
            : NULL;
    struct stmt *array = insert_array(prog, call, argument->type, extent.count, sizers[0], NULL);
    if (!array || (row && !rows))
        return false;
    // Bytes that do not fit are dropped, so there may as well be some to mutate.
    struct stmt *data = rows ? rows : array;
    const struct stmt *had = old && old->value.kind == VALUE_ROWS ? old->value.place.stmt : old;
    if (had && had->type == data->type && data->operand_count &&
        (had->value.kind == VALUE_BYTES || had->value.kind == VALUE_STRING))
        value_set_bytes(&data->value, &prog->arena, had->value.bytes, had->value.count);
    if (rows)
        value_set_reference(&array->value, VALUE_ROWS, rows);
    if (!slot_refer(prog, argument, VALUE_ADDRESS, array))
        return false;
    remove_idle_sizers(prog, old);
    return true;
}

static bool is_factor(const struct prog *prog, const struct stmt *call)
{
    for (uint32_t i = call->index + 1; i < prog->count; i++)
        if (stmt_is_array(prog->stmts[i]) && stmt_refers_to(prog->stmts[i], call))
            return true;
    return false;
}

static bool is_current(const struct prog *prog, const struct rules *rules, const struct stmt *sizer,
                       const struct function *function, const struct slot *argument)
{
    const struct stmt *call = argument->user;
    struct stmt *arguments[LIMIT_ARGUMENTS];
    if (sizer->kind != STMT_CALL || sizer->function != function ||
        !sizing_find_arguments(prog, rules, function, call, slot_pointee(argument), arguments))
        return false;
    for (uint32_t i = 0; i < function->param_count; i++)
        if (stmt_origin(sizer->operands[i]) != stmt_origin(arguments[i]) &&
            !(arguments[i]->life.family &&
              stmt_object(sizer->operands[i]) == stmt_object(arguments[i])))
            return false;
    for (uint32_t i = sizer->index + 1; i < call->index; i++) {
        const struct stmt *between = prog->stmts[i];
        bool only_asks = between->kind == STMT_CALL && is_factor(prog, between);
        if (stmt_traits[between->kind].has_effects && !only_asks)
            return false;
    }
    return true;
}

bool sizing_holds(const struct prog *prog, const struct rules *rules, const struct slot *argument,
                  struct extent extent, const struct extent *row)
{
    const struct stmt *array = slot_pointee(argument);
    uint32_t factors = extent.function != NULL;
    if (!array || !stmt_is_array(array) || array->operand_count != factors ||
        array->count < extent.count ||
        (factors && !is_current(prog, rules, array->operands[0], extent.function, argument)))
        return false;
    if (!row)
        return true;
    const struct stmt *rows = array->value.kind == VALUE_ROWS ? array->value.place.stmt : NULL;
    return rows && rows->operand_count == factors + (row->function != NULL) &&
           rows->count >= (uint64_t)array->count * row->count &&
           (!factors || rows->operands[0] == array->operands[0]) &&
           (!row->function ||
            is_current(prog, rules, rows->operands[factors], row->function, argument));
}
