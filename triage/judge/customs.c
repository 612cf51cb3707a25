// By the customs of C++, some calls leave their checks to the caller, and no header says so.
#include "triage/judge/inquiry.h"

#include "api/names.h"
#include "prog/generate/lifetime.h"

static bool is_method(const struct function *function)
{
    return function && function->code && function->param_count && function->params[0].nonnull &&
           !*function->params[0].name && function->params[0].type->target;
}

static bool takes_integer(const struct function *function)
{
    for (uint32_t i = 1; i < function->param_count; i++)
        if (function->params[i].type->kind == TYPE_INT &&
            function->params[i - 1].size_param != (int)i)
            return true;
    return false;
}

// An iterator must be valid, and an index in range.
static bool has_precondition(const struct function *function)
{
    const char *own = name_own_part(function->name);
    if (function_is_destructor(function) || name_means(own, MEANING_VALIDITY_TEST))
        return false;
    if (words_match(own, "operator[[]]*"))
        return takes_integer(function);
    return words_match(own, "operator++* operator--* operator->* operator[*] operator[*]()*") ||
           name_means(name_own_part(function->params[0].type->target->name), MEANING_ITERATOR);
}

// Those of a class of settings are there for the caller.
static bool sets_field(const struct function *function)
{
    return function->macro == MACRO_HELPER && words_match(function->name, "*=") &&
           !name_means(name_own_part(function->params[0].type->target->name), MEANING_SETTINGS);
}

static bool moves_view(struct stmt *call)
{
    return stmt_whole(call->operands[0])->life.is_view && takes_integer(call->function) &&
           !call->function->params[0].type->const_target;
}

// An object that has ended, and that a call gave to one of another class which is still in use.
static const struct stmt *find_lender(const struct experiment *experiment, const struct stmt *call)
{
    struct stmt *holder = is_method(call->function) && !name_is_constructor(call->function->name)
                              ? stmt_whole(call->operands[0])
                              : experiment->base.stmts[call->index];
    bool is_used = false;
    for (uint32_t i = 0; i < experiment->call->operand_count; i++)
        is_used |= stmt_whole(experiment->call->operands[i]) == holder;
    for (uint32_t i = 0; is_used && i < call->operand_count; i++) {
        const struct stmt *lent = stmt_whole(call->operands[i]);
        bool is_moved = call->function->params[i].handover == HANDOVER_MOVED;
        if (lent->life.dead && !is_moved && lent->type->target && holder->type->target &&
            lent->type->target->canon != holder->type->target->canon)
            return lent;
    }
    return NULL;
}

bool customs_ask_lenders(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    if (!experiment->base.api->is_cxx ||
        !fault_kind_has(experiment->fault.kind, FAULT_IS_OF_LIFETIME))
        return false;
    lifetime_until(&experiment->base, experiment->rules, experiment->call->index);
    for (uint32_t i = 0; i < experiment->call->index; i++) {
        const struct stmt *call = experiment->base.stmts[i];
        const struct stmt *lent = call->kind == STMT_CALL ? find_lender(experiment, call) : NULL;
        if (lent)
            return inquiry_breach(inquiry, NULL,
                                  "%s may keep a reference to <%u>, which has ended.",
                                  call->function->name, lent->index) &&
                   inquiry_blame_call(inquiry, call->function);
    }
    return false;
}

void customs_object(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    if (!experiment->base.api->is_cxx)
        return;
    bool is_overrun =
        fault_kind_has(experiment->fault.kind, FAULT_HAS_BOUNDS | FAULT_IS_STRAY_ACCESS);
    lifetime_until(&experiment->base, experiment->rules, experiment->call->index);
    for (uint32_t i = 0; i <= experiment->call->index; i++) {
        struct stmt *call = experiment->base.stmts[i];
        if (!is_method(call->function))
            continue;
        const char *name = call->function->name;
        if (sets_field(call->function))
            inquiry_doubt(inquiry, "But %s sets a field, which may be the library's to set.", name);
        else if (has_precondition(call->function) || (is_overrun && moves_view(call)))
            inquiry_doubt(inquiry, "But by custom %s leaves the checks to its caller.", name);
    }
}

bool customs_ask(struct inquiry *inquiry)
{
    const struct experiment *experiment = inquiry->experiment;
    const struct function *last = experiment->call->function;
    if (!is_method(last) || !has_precondition(last) || inquiry->suspicion.breach)
        return false;
    return inquiry_oddity(inquiry, NULL,
                          "By custom %s needs a valid position, and does not check for one.",
                          last->name) &&
           inquiry_blame_call(inquiry, last);
}
