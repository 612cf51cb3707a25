// A rule's places, and comparing rules.
#include "prog/rules/rule.h"

#include "base/hash.h"

#include <string.h>

const struct rule_traits rule_traits[RULE_KINDS] = {
#define RULE_KIND(name, ...) [name] = {__VA_ARGS__},
#include "prog/rules/kinds.def"
};

const char *const rule_source_names[RULE_SOURCES] = {"header", "fault", "user"};
const char *const rule_basis_names[RULE_BASES] = {"fault", "source", "test"};

const char *rule_origin(const struct rule *rule)
{
    return rule->source == SOURCE_FAULT ? rule_basis_names[rule->basis]
                                        : rule_source_names[rule->source];
}

const struct type *rule_type_at(const struct rule *rule, const struct rule_path *path)
{
    const struct function *function = rule->function;
    const struct type *type = rule->record;
    for (uint32_t i = 0; i < path->depth; i++) {
        uint32_t step = path->steps[i];
        if (i == 0 && function && step == STEP_RESULT)
            type = function->result;
        else if (i == 0 && function)
            type = step < function->param_count ? function->params[step].type : NULL;
        else if (type)
            type = type_step(type, step == STEP_EACH ? 0 : step);
    }
    return type;
}

bool rule_find_product(const struct function *function, const struct type *type, uint32_t *step)
{
    const struct type *result = function->result;
    // Any integer result would be accepted, though it is only a status.
    for (*step = 0; type_is_integer(type) && type->alias_of && *step < function->param_count;
         (*step)++) {
        const struct type *param = function->params[*step].type;
        if (result != type && param->kind == TYPE_POINTER && !param->const_target &&
            param->target == type)
            return true;
    }
    *step = STEP_RESULT;
    if (type_accepts(type, result) || (type->kind == TYPE_POINTER && type_is_record(result) &&
                                       type->target->canon == result->canon))
        return true;
    for (*step = 0; *step < function->param_count; (*step)++) {
        const struct type *param = function->params[*step].type;
        if (param->kind == TYPE_POINTER && param->target->kind == TYPE_POINTER &&
            !param->const_target && type_accepts(type, param->target))
            return true;
    }
    return false;
}

bool rule_same_path(const struct rule_path *a, const struct rule_path *b)
{
    return a->depth == b->depth && memcmp(a->steps, b->steps, a->depth * sizeof *a->steps) == 0;
}

uint64_t rule_hash_path(const struct rule_path *path, uint64_t seed)
{
    return hash_bytes(path->steps, path->depth * sizeof *path->steps, seed);
}

bool rule_same_place(const struct rule *a, const struct rule *b)
{
    return a->function == b->function && a->record == b->record &&
           rule_same_path(&a->path, &b->path);
}

static uint64_t position_of(const struct rule *rule)
{
    uint64_t subject = rule->record ? (1U << 24) + rule->record->id : 2U << 24;
    return (rule->function ? rule->function->id : subject) << 32 | rule->path.steps[0];
}

int rule_compare_places(const struct rule *a, const struct rule *b)
{
    return (position_of(a) > position_of(b)) - (position_of(a) < position_of(b));
}

bool rule_equal(const struct rule *a, const struct rule *b)
{
    if (a->kind != b->kind || !rule_same_place(a, b) || a->other != b->other ||
        a->cast != b->cast || a->variant != b->variant || a->operand_count != b->operand_count ||
        !a->text != !b->text || (a->text && b->text && strcmp(a->text, b->text) != 0))
        return false;
    for (uint32_t i = 0; i < a->operand_count; i++) {
        const struct rule_operand *left = &a->operands[i];
        const struct rule_operand *right = &b->operands[i];
        if (left->kind != right->kind || left->number != right->number ||
            !rule_same_path(&left->path, &right->path))
            return false;
    }
    return true;
}

struct rule_path rule_path_of(uint32_t step)
{
    return (struct rule_path){1, {step}};
}

struct rule_path rule_path_to(struct rule_path path, uint32_t step)
{
    if (path.depth < RULE_DEPTH)
        path.steps[path.depth++] = step;
    return path;
}
