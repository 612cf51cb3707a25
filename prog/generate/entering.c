#include "prog/generate/entering.h"

#include "prog/body.h"
#include "prog/technique.h"

enum {
    MOST_ELEMENTS = 4,
};

bool entering_is_only_source(const struct rules *rules, const struct sort *sort)
{
    for (uint32_t i = 0; i < sort->producer_count; i++)
        if (!rules_takes_sort(rules, sort->producers[i].function, sort))
            return false;
    return sort->is_opaque;
}

const struct sort *entering_sort_of(const struct rules *rules, const struct type *signature,
                                    uint32_t parameter)
{
    const struct type *type =
        body_argument_type(signature, parameter, body_counter(signature, parameter) >= 0);
    const struct sort *sort = type && type->kind == TYPE_POINTER ? rules_sort(rules, type) : NULL;
    // Any other struct may be a blank one, for the callback to fill in.
    return sort && sort->user_count && !sort->is_idle && (sort->is_opaque || type->const_target)
               ? sort
               : NULL;
}

static bool is_given(const struct rules *rules, const struct type *type, const struct sort *sort)
{
    for (uint32_t i = 0; type_is_callback(type) && i < type->target->members->count; i++)
        if (entering_sort_of(rules, type->target, i) == sort)
            return true;
    return false;
}

bool entering_takes_callback_for(const struct rules *rules, const struct function *function,
                                 const struct sort *sort)
{
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct type *type = function->params[i].type;
        const struct type *record = type->kind == TYPE_POINTER ? type->target : type;
        if (is_given(rules, type, sort))
            return true;
        for (uint32_t j = 0; record->kind == TYPE_STRUCT && j < record->members->count; j++)
            if (is_given(rules, record->members->items[j].type, sort) &&
                !rules_sort(rules, record)->is_opaque)
                return true;
    }
    return false;
}

struct picker {
    struct generator *generator;
    const struct sort *sort;
    struct slot *picked;
    uint32_t total;
};

static void consider(struct picker *picker, struct stmt *load, struct value *value)
{
    for (uint32_t i = 0; value->kind == VALUE_GROUP && i < value->count; i++)
        consider(picker, load, &value->items[i]);
    if (value->kind == VALUE_CALLBACK && value->behaviour != CALLBACK_ESCAPE &&
        (!picker->sort || is_given(picker->generator->rules, value->type, picker->sort)) &&
        rng_takes(picker->generator->rng, &picker->total, 1))
        *picker->picked = (struct slot){.type = value->type, .user = load, .value = value};
}

bool entering_pick(struct generator *generator, uint32_t first, uint32_t end,
                   const struct sort *sort, struct slot *callback)
{
    struct picker picker = {generator, sort, callback, 0};
    for (uint32_t i = first; i < end && technique_is_on(TECHNIQUE_CALLBACKS); i++)
        if (generator->prog->stmts[i]->kind == STMT_LOAD)
            consider(&picker, generator->prog->stmts[i], &generator->prog->stmts[i]->value);
    return picker.total > 0;
}

struct stmt *entering_open(struct generator *generator, struct slot *callback, struct stmt *call)
{
    struct prog *prog = generator->prog;
    struct stmt *operands[] = {slot_as_stmt(prog, callback, call), call};
    prog_end_at(prog, call->index, NULL);
    generator->at = prog->count;
    return prog_insert_with(prog, &generator->at, STMT_ENTER, operands, 2);
}

struct stmt *entering_take(struct generator *generator, const struct sort *sort)
{
    struct stmt *enter = body_find(generator->prog);
    // A mutation may have left an `enter` without its callback, for refinement to remove.
    if (!enter || enter->index >= generator->at || body_flaw(generator->prog, enter))
        return NULL;
    const struct type *signature = body_signature(enter);
    uint32_t parameter = 0, total = 0;
    for (uint32_t i = 0; i < signature->members->count; i++) {
        const struct sort *given = entering_sort_of(generator->rules, signature, i);
        if (rng_takes(generator->rng, &total, given && (!sort || given == sort)))
            parameter = i;
    }
    if (!total)
        return NULL;
    bool is_element = body_counter(signature, parameter) >= 0;
    struct stmt *argument =
        prog_insert_with(generator->prog, &generator->at, STMT_ARGUMENT, &enter, 1);
    argument->count = parameter;
    argument->flags = is_element ? STMT_ELEMENT : 0;
    if (is_element && !generator->tame && rng_percent(generator->rng, 20))
        argument->element = rng_below(generator->rng, MOST_ELEMENTS);
    argument->type = body_argument_type(signature, parameter, is_element);
    prog_insert_assert(generator->prog, &generator->at, TEST_NON_NULL, argument, NULL);
    return argument;
}
