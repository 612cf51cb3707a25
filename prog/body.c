#include "prog/body.h"

#include "prog/generate/lifetime.h"

struct stmt *body_find(const struct prog *prog)
{
    for (uint32_t i = 0; i < prog->count; i++)
        if (prog->stmts[i]->kind == STMT_ENTER)
            return prog->stmts[i];
    return NULL;
}

static bool is_pointer_array(const struct type *type)
{
    return type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER;
}

static bool is_count(const struct type *type)
{
    return type->kind == TYPE_INT && type->size >= sizeof(int32_t);
}

// As with argc and argv, the count mostly comes first, and may serve several arrays.
int body_counter(const struct type *signature, uint32_t parameter)
{
    const struct member *params = signature->members->items;
    if (!is_pointer_array(params[parameter].type))
        return -1;
    uint32_t first = parameter;
    while (first > 0 && is_pointer_array(params[first - 1].type))
        first--;
    if (first > 0 && is_count(params[first - 1].type))
        return (int)first - 1;
    bool follows =
        parameter + 1 < signature->members->count && is_count(params[parameter + 1].type);
    return follows ? (int)parameter + 1 : -1;
}

const struct type *body_argument_type(const struct type *signature, uint32_t parameter,
                                      bool is_element)
{
    if (parameter >= signature->members->count || signature->members->count > LIMIT_ARGUMENTS)
        return NULL;
    const struct type *type = signature->members->items[parameter].type;
    if (is_element)
        return body_counter(signature, parameter) < 0 ? NULL : type->target;
    return type->size ? type : NULL;
}

static const char *enter_flaw(const struct prog *prog, const struct stmt *enter)
{
    const struct stmt *callback = body_callback(enter), *call = body_call(enter);
    if (callback->kind != STMT_LOAD || callback->value.kind != VALUE_CALLBACK)
        return "`enter` takes a statement that loads one callback";
    if (call->kind != STMT_CALL || call->index + 1 != enter->index)
        return "`enter` must come straight after the call that it names";
    return body_find(prog) == enter ? NULL : "a program may enter one callback at most";
}

static const char *argument_flaw(const struct stmt *argument)
{
    const struct stmt *enter = argument->operands[0];
    if (enter->kind != STMT_ENTER)
        return "`argument` takes an `enter` statement";
    const struct type *signature = body_signature(enter);
    if (!body_argument_type(signature, argument->count, false))
        return "the callback has no such parameter; the first is 0";
    const struct type *type =
        body_argument_type(signature, argument->count, argument->flags & STMT_ELEMENT);
    return type && type == argument->type
               ? NULL
               : "only an array of pointers with an integer beside it has elements";
}

struct search {
    const struct prog *prog;
    bool is_found;
};

static void seek_interrupted(struct stmt **reference, void *context)
{
    struct search *search = context;
    search->is_found |= body_interrupts(search->prog, *reference);
}

const char *body_flaw(const struct prog *prog, struct stmt *stmt)
{
    if (stmt->kind == STMT_ENTER)
        return enter_flaw(prog, stmt);
    if (stmt->kind == STMT_ARGUMENT)
        return argument_flaw(stmt);
    struct search search = {prog, false};
    stmt_visit(stmt, seek_interrupted, &search);
    return search.is_found ? "it refers to the call that is calling back, which has not returned"
                           : NULL;
}

bool body_is_calling_sort(const struct prog *prog, const struct sort *sort)
{
    for (uint32_t i = 0; i < prog->count && prog->stmts[i]->kind != STMT_ENTER; i++)
        if (prog->stmts[i]->life.is_busy && prog->stmts[i]->life.sort == sort)
            return true;
    return false;
}

static bool is_outer(const struct prog *prog, const struct stmt *enter, const struct stmt *object)
{
    return object->index < enter->index ||
           (object->life.sort && body_is_calling_sort(prog, object->life.sort));
}

static bool call_reenters(const struct prog *prog, const struct stmt *enter,
                          const struct stmt *call)
{
    bool has_object = false;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        const struct stmt *object = stmt_object(call->operands[i]);
        if (object->life.sort && is_outer(prog, enter, object))
            return true;
        has_object |= object->life.sort || object->kind == STMT_ARGUMENT;
    }
    return !has_object;
}

static bool reenters(const struct prog *prog, const struct stmt *enter, const struct stmt *stmt)
{
    for (uint32_t i = 0; stmt->kind == STMT_REPEAT && i < stmt->operand_count; i++)
        if (stmt->operands[i]->index < enter->index)
            return true;
    if (stmt->kind == STMT_UPDATE)
        return is_outer(prog, enter, stmt_object(stmt->place.stmt));
    return stmt->kind == STMT_CALL && call_reenters(prog, enter, stmt);
}

struct stmt *body_find_reentry(struct prog *prog, const struct rules *rules)
{
    const struct stmt *enter = body_find(prog);
    if (!enter)
        return NULL;
    lifetime_until(prog, rules, prog->count);
    for (uint32_t i = enter->index; i < prog->count; i++)
        if (reenters(prog, enter, prog->stmts[i]))
            return prog->stmts[i];
    return NULL;
}
