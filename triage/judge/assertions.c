// An assertion that speaks only of a function's parameters is how it states what it demands of its
// caller. One about a local variable, or in a helper, checks the library.
#include "triage/judge/inquiry.h"

#include "api/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static bool is_parameter(const struct function *function, const char *word)
{
    for (uint32_t i = 0; i < function->param_count; i++)
        if (strcmp(function->params[i].name, word) == 0)
            return true;
    return false;
}

static bool is_about_parameters(struct inquiry *inquiry, const char *test)
{
    struct api *api = inquiry->experiment->learner->api;
    bool has_parameter = false;
    // The words of a message, as in `p && "p is needed"`, are no variables.
    for (const char *at = test; *at && *at != '"';) {
        size_t length = strspn(at, IDENTIFIER_CHARACTERS);
        const char *word = arena_format(inquiry->arena, "%.*s", (int)length, at);
        // The source may call a parameter otherwise, but still asks what the caller can ask too.
        if (at == test && api_function(api, word))
            return true;
        bool is_field =
            at > test && (at[-1] == '.' || (at > test + 1 && at[-2] == '-' && at[-1] == '>'));
        if (islower((unsigned char)*word) && !is_field && at[length] != '(' &&
            !api_enumerator(api, word)) {
            if (!is_parameter(inquiry->experiment->call->function, word))
                return false;
            has_parameter = true;
        }
        at += MAX_OF(length, 1);
    }
    return has_parameter;
}

bool assertions_ask(struct inquiry *inquiry)
{
    const struct shared_fault *fault = &inquiry->experiment->fault;
    const char *name = inquiry->experiment->call->function->name;
    char test[sizeof fault->message], owner[sizeof fault->message];
    return fault->kind == FAULT_ABORT &&
           sscanf(fault->message, "assertion `%255[^`]` failed in %255[^,(]", test, owner) == 2 &&
           name_find(owner, strlen(owner), name) && is_about_parameters(inquiry, test) &&
           inquiry_oddity(
               inquiry, NULL,
               "%s asserts a condition on its arguments, and could return an error instead.", name);
}
