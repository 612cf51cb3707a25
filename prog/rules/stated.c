#include "prog/rules/stated.h"

#include "api/lexicon.h"

struct statement {
    const bool *is_deletable;
    const struct function *function;
    struct arena *arena;
    struct rule **rules;
    uint32_t *count;
};

static struct rule *add(const struct statement *statement, enum rule_kind kind, uint32_t step,
                        bool is_guess, const char *evidence)
{
    struct rule rule = {.kind = kind,
                        .function = statement->function,
                        .path = rule_path_of(step),
                        .is_certain = !is_guess,
                        .is_guess = is_guess,
                        .is_documented = is_guess,
                        .evidence = evidence};
    ARENA_PUSH(statement->arena, *statement->rules, *statement->count, rule);
    return &(*statement->rules)[*statement->count - 1];
}

static bool is_class_pointer(const struct type *type)
{
    return type->kind == TYPE_POINTER && type_is_record(type->target) && !type->target->size;
}

static void state_param(const struct statement *statement, uint32_t i)
{
    const struct param *param = &statement->function->params[i];
    if (param->nonnull)
        add(statement, RULE_NON_NULL, i, false, "its type");
    if (param->handover == HANDOVER_DELETED)
        add(statement, RULE_RELEASE, i, false, "it is a destructor");
    else if (param->handover == HANDOVER_MOVED)
        add(statement, RULE_MOVED, i, false, "its type");
    else if (param->has_default && is_class_pointer(param->type))
        add(statement, RULE_OPTIONAL, i, false, "it is null by default")->is_certain = false;
    // Programs make one object at a time, and no arrays of them.
    if (i > 0 && param->type->kind == TYPE_INT && is_class_pointer(param[-1].type) &&
        !param[-1].nonnull && name_means(param->name, MEANING_AMOUNT)) {
        struct rule *rule =
            add(statement, RULE_RANGE, i, true, "it may count the objects before it");
        rule->operands[1].number = rule->operand_count = 2;
    }
}

const bool *stated_find_deletable(const struct api *api, struct arena *arena)
{
    bool *is_deletable = arena_alloc(arena, api->type_count * sizeof *is_deletable);
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        const struct param *param = function->params;
        if (function->param_count == 1 && is_class_pointer(param->type) &&
            (function_is_destructor(function) ||
             (!param->nonnull && name_means(function->name, MEANING_RELEASE))))
            is_deletable[param->type->target->canon->id] = true;
    }
    return is_deletable;
}

static bool may_give(const struct statement *statement)
{
    const struct function *function = statement->function;
    return name_means(function->name, MEANING_GIVER) &&
           (!is_class_pointer(function->result) ||
            statement->is_deletable[function->result->target->canon->id]);
}

// A plain pointer states nothing, but is by custom a view.
static void state_result(const struct statement *statement)
{
    const struct function *function = statement->function;
    bool is_guess = !function->tenure;
    const char *evidence = is_guess ? "the function's name" : "its type";
    if (!type_is_data_pointer(function->result) || (is_guess && may_give(statement)))
        return;
    if (function->tenure == TENURE_OWNED) {
        add(statement, RULE_OWNED, STEP_RESULT, false, evidence);
        return;
    }
    add(statement, RULE_BORROWED, STEP_RESULT, is_guess, evidence);
    if (function->tenure != TENURE_LENT)
        add(statement, RULE_VIEW, STEP_RESULT, false, evidence);
}

void stated_collect(const struct function *function, const bool *is_deletable, struct arena *arena,
                    struct rule **rules, uint32_t *count)
{
    struct statement statement = {
        .is_deletable = is_deletable, .function = function, .arena = arena, .rules = rules};
    statement.count = count;
    for (uint32_t i = 0; i < function->param_count; i++)
        state_param(&statement, i);
    state_result(&statement);
}
