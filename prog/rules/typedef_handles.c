#include "prog/rules/typedef_handles.h"

#include "api/lexicon.h"

#include <stdlib.h>

enum {
    LEAST_TAKERS = 2,
};

// What the functions do with one typedef.
struct tally {
    uint32_t takers, returners;
    bool is_made;
};

struct guesser {
    struct tally *tallies; // By type id.
    struct arena *arena;
    struct rule *rules;
    uint32_t count;
};

static const struct type *stored_by(const struct type *param)
{
    return param->kind == TYPE_POINTER && !param->const_target ? param->target : NULL;
}

// Beside a new pointer, an integer only tells something about that.
static bool makes_integer(const struct function *function)
{
    bool makes_pointer = function->result->kind == TYPE_POINTER;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct type *stored = stored_by(function->params[i].type);
        makes_pointer |= stored && stored->kind == TYPE_POINTER;
    }
    return !makes_pointer && name_means(function->name, MEANING_PRODUCER);
}

static bool is_byte_pointer(const struct type *type)
{
    const struct type *stored = stored_by(type);
    return stored && type_is_byte(stored);
}

// A name for what is itself only a way to write `void *`, as in `typedef voidp archive`.
static bool is_renamed_void(const struct type *type)
{
    const struct type *stored = stored_by(type);
    return stored && stored->kind == TYPE_VOID && type->alias_of && type->alias_of->alias_of &&
           !type_void_handle(type) && !type_is_plain_void_name(type->name);
}

static void count_uses(struct tally *tallies, const struct function *function)
{
    bool makes = makes_integer(function);
    tallies[function->result->id].returners++;
    tallies[function->result->id].is_made |=
        makes ||
        (is_renamed_void(function->result) && name_means(function->name, MEANING_PRODUCER)) ||
        (is_byte_pointer(function->result) && name_means(function->name, MEANING_CONSTRUCTOR));
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct type *type = function->params[i].type;
        tallies[type->id].takers++;
        if (stored_by(type))
            tallies[type->target->id].is_made |= makes;
    }
}

// A status is returned more often than it is taken.
static bool is_handle(const struct guesser *guesser, const struct type *type)
{
    const struct tally *tally = type ? &guesser->tallies[type->id] : NULL;
    return tally && tally->is_made && tally->takers >= LEAST_TAKERS &&
           tally->takers > tally->returners &&
           ((type->kind == TYPE_INT && type->size > 1) || is_byte_pointer(type) ||
            is_renamed_void(type)) &&
           type->alias_of && !type->is_system && !name_means(type->name, MEANING_PLAIN_NUMBER);
}

// A library may also count its handles in their own type.
static bool is_amount(const struct function *function, uint32_t i)
{
    return name_means(function->params[i].name, MEANING_AMOUNT) ||
           (i > 0 && i + 1 == function->param_count && name_means(function->name, MEANING_CEILING));
}

static void add(struct guesser *guesser, struct rule rule)
{
    rule.is_guess = true;
    ARENA_PUSH(guesser->arena, guesser->rules, guesser->count, rule);
}

static void add_alias(struct guesser *guesser, const struct function *function,
                      struct rule_path path, const struct type *type)
{
    add(guesser, (struct rule){.kind = RULE_ALIAS,
                               .function = function,
                               .path = path,
                               .text = type->name,
                               .evidence = "a maker gives this type, and other functions take it"});
}

static void guess_param(struct guesser *guesser, const struct function *function, uint32_t i)
{
    const struct type *type = function->params[i].type;
    struct rule_path path = rule_path_of(i);
    if (stored_by(type) && !is_handle(guesser, type)) {
        type = type->target;
        path = rule_path_to(path, STEP_EACH);
    }
    if (!is_handle(guesser, type) || is_amount(function, i))
        return;
    add_alias(guesser, function, path, type);
    if (i + 1 == function->param_count && name_means(function->name, MEANING_RELEASE))
        add(guesser, (struct rule){.kind = RULE_RELEASE,
                                   .function = function,
                                   .path = path,
                                   .evidence = "the function's name"});
}

void typedef_handles_guess(const struct api *api, struct arena *arena, struct rule **rules,
                           uint32_t *count)
{
    struct guesser guesser = {memory_alloc(api->type_count * sizeof(struct tally)), arena, *rules,
                              *count};
    for (uint32_t i = 0; i < api->function_count; i++)
        count_uses(guesser.tallies, api->functions[i]);
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        for (uint32_t j = 0; j < function->param_count; j++)
            guess_param(&guesser, function, j);
        if (is_handle(&guesser, function->result))
            add_alias(&guesser, function, rule_path_of(STEP_RESULT), function->result);
    }
    free(guesser.tallies);
    *rules = guesser.rules;
    *count = guesser.count;
}
