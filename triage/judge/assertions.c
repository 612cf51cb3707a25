// An assertion that speaks only of a function's parameters is how it states what it demands of its
// caller. One about a local variable, or in a helper, checks the library. An abort with no text is
// a demand too, if it is the one with which the library answers wrong calls in general.
#include "triage/judge/inquiry.h"

#include "api/names.h"
#include "prog/refine/refine.h"
#include "runner/fault.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    SURVEYED = 96, // Programs of other functions.
    LEAST_SHARERS = 3,
};

static uint32_t count_named(const struct function *function, const char *name)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < function->param_count; i++)
        count += strcmp(function->params[i].name, name) == 0;
    return count;
}

static bool is_about_parameters(struct inquiry *inquiry, const char *test)
{
    struct api *api = inquiry->experiment->learner->api;
    const struct function *function = inquiry->experiment->call->function;
    struct words strangers = {0};
    bool has_variable = false;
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
            !api_enumerator(api, word) && !api_type(api, word) &&
            !words_match(word, "true false nullptr void const unsigned sizeof struct *_t")) {
            if (!count_named(function, word) && !words_contain(&strangers, word))
                words_add(inquiry->arena, &strangers, word);
            has_variable = true;
        }
        at += MAX_OF(length, 1);
    }
    // A parameter that the header does not name may have any one name in the source.
    return has_variable && strangers.count <= count_named(function, "");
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

// Whether a new program for the function aborts where the base does, in that very function.
static bool stops_alike(struct experiment *experiment, const struct function *function)
{
    struct generator generator = experiment->generator;
    generate_program(&generator, function);
    if (!refine(&generator) || experiment_run(experiment, 0)->outcome != OUTCOME_FAULT)
        return false;
    const struct shared_fault *fault = &experiment->run->fault;
    const struct stmt *call = fault_call(fault, &experiment->trial);
    return call && call->function == function && fault->kind == FAULT_ABORT &&
           fault_place(fault) == fault_place(&experiment->fault);
}

bool assertions_ask_habit(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct api *api = experiment->base.api;
    if (experiment->fault.kind != FAULT_ABORT || *experiment->fault.message ||
        !fault_place(&experiment->fault))
        return false;
    uint32_t count = MIN_OF(api->function_count, SURVEYED), sharers = 0;
    for (uint32_t i = 0; i < count && sharers < LEAST_SHARERS; i++) {
        const struct function *other = api->functions[(uint64_t)i * api->function_count / count];
        bool stops = false;
        for (uint32_t tries = 0; !stops && tries < MIN_OF(SURVEYED / count, TRIES); tries++)
            stops = other != experiment->call->function &&
                    rules_of(experiment->rules, other)->weight && stops_alike(experiment, other);
        sharers += stops;
    }
    if (sharers < LEAST_SHARERS)
        return false;
    inquiry->grounds.gap = "Random calls of other functions abort at the same place, so that is "
                           "how the library answers a wrong call.";
    inquiry->grounds.blame = "abort any"; // One habit, whichever function shows it.
    return true;
}
