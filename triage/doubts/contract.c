// What a function's declaration or its assertions say of how it may be called. An assertion in an
// API function that speaks only of its parameters is how that function states what it demands of
// its caller. One about a local variable, or in a helper, checks the library.
#include "api/names.h"
#include "triage/doubts/doubt.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static bool is_parameter(const struct function *function, const char *word, size_t length)
{
    for (uint32_t i = 0; i < function->param_count; i++) {
        const char *name = function->params[i].name;
        if (strlen(name) == length && strncmp(name, word, length) == 0)
            return true;
    }
    return false;
}

// Not a number, a constant in capitals, a field or a function.
static bool is_variable(const char *test, const char *word, size_t length)
{
    bool has_lower = false;
    for (size_t i = 0; i < length; i++)
        has_lower |= islower((unsigned char)word[i]) != 0;
    bool is_field =
        (word > test && word[-1] == '.') || (word > test + 1 && strncmp(word - 2, "->", 2) == 0);
    return has_lower && !isdigit((unsigned char)*word) && !is_field && word[length] != '(';
}

static bool is_enumerator(const struct api *api, const char *word, size_t length)
{
    for (uint32_t i = 0; i < api->type_count; i++) {
        const struct members *members =
            api->types[i]->kind == TYPE_ENUM ? api->types[i]->members : NULL;
        for (uint32_t j = 0; members && j < members->count; j++)
            if (strlen(members->items[j].name) == length &&
                strncmp(members->items[j].name, word, length) == 0)
                return true;
    }
    return false;
}

// As in `foo_get_type(x) == ...`, which the caller can ask too, whatever the source calls `x`.
static bool starts_with_query(const struct api *api, const struct function *function,
                              const char *test)
{
    char name[sizeof(struct shared_fault){0}.message];
    const struct function *query =
        sscanf(test, "%255[^(]", name) == 1 ? api_function(api, name) : NULL;
    return query && query->param_count == 1 && function->param_count &&
           query->params[0].type->canon == function->params[0].type->canon;
}

static bool is_about_parameters(const struct api *api, const struct function *function,
                                const char *test)
{
    bool has_parameter = false;
    if (starts_with_query(api, function, test))
        return true;
    for (const char *at = test; *at;) {
        size_t length = strspn(at, IDENTIFIER_CHARACTERS);
        if (length && is_variable(test, at, length) && !is_enumerator(api, at, length)) {
            if (!is_parameter(function, at, length))
                return false;
            has_parameter = true;
        }
        // The words of a message, as in `p && "p is needed"`, are no variables.
        const char *quote = *at == '"' ? strchr(at + 1, '"') : NULL;
        at = quote ? quote + 1 : at + MAX_OF(length, 1);
    }
    return has_parameter;
}

bool doubt_internal(struct experiment *experiment, struct judgement *judgement)
{
    for (uint32_t i = 0; i < experiment->base.count; i++) {
        const struct stmt *call = experiment->base.stmts[i];
        if (call->kind == STMT_CALL && call->function->is_internal)
            return doubt_conclude(
                judgement, VERDICT_HARDENING,
                "It needs %s, which seems internal, and may count on its callers.",
                call->function->name);
        if (call->kind == STMT_CALL && call->function->deprecated)
            return doubt_conclude(judgement, VERDICT_HARDENING,
                                  "It needs %s, which the header marks as deprecated.",
                                  call->function->name);
    }
    return false;
}

bool doubt_noreturn(struct experiment *experiment, struct judgement *judgement)
{
    return experiment->fault.kind == FAULT_ABORT && experiment->call->function->noreturn &&
           doubt_conclude(judgement, VERDICT_MISUSE, "%s is declared not to return.",
                          experiment->call->function->name);
}

bool doubt_precondition(struct experiment *experiment, struct judgement *judgement)
{
    char test[sizeof experiment->fault.message];
    char name[sizeof experiment->fault.message];
    if (experiment->fault.kind != FAULT_ABORT ||
        sscanf(experiment->fault.message, "assertion `%255[^`]` failed in %255[^,(]", test, name) !=
            2)
        return false;
    // Clang gives the whole prototype, in which the name comes last before the parameters.
    const char *start = name + strlen(name);
    while (start > name && strchr(IDENTIFIER_CHARACTERS, start[-1]))
        start--;
    const struct function *function = api_function(experiment->learner->api, start);
    return function && is_about_parameters(experiment->learner->api, function, test) &&
           doubt_conclude(judgement, VERDICT_HARDENING,
                          "%s asserts a condition on its arguments, and could return an error "
                          "instead.",
                          function->name);
}
