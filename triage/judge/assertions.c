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

// One that the header does not name may have any name in the source.
static bool is_parameter(const struct function *function, const char *word)
{
    for (uint32_t i = 0; i < function->param_count; i++)
        if (!*function->params[i].name || strcmp(function->params[i].name, word) == 0)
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

// Of the innermost frame in the library; 0 if there is none.
static uint64_t place_of(const struct shared_fault *fault)
{
    for (uint32_t i = 0; i < fault->frame_count; i++)
        if (fault->frames[i].in_library)
            return fault->frames[i].offset;
    return 0;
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
           place_of(fault) == place_of(&experiment->fault);
}

bool assertions_ask_habit(struct inquiry *inquiry)
{
    struct experiment *experiment = inquiry->experiment;
    const struct api *api = experiment->base.api;
    if (experiment->fault.kind != FAULT_ABORT || *experiment->fault.message ||
        !place_of(&experiment->fault))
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
