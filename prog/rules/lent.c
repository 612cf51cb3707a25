// A field is worth reading if it is the library that fills it in: in a struct that the library
// hands out or initialises, or in one that such a field leads to.
#include "prog/rules/lent.h"

#include "api/lexicon.h"

// By the id of a canonical struct.
struct origin {
    bool is_handed_out;
    bool is_initialised;
};

static void note_function(struct origin *origins, const struct function *function)
{
    if (function->result->kind == TYPE_POINTER)
        origins[function->result->target->canon->id].is_handed_out = true;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct type *type = function->params[i].type;
        if (type->kind != TYPE_POINTER || type->const_target)
            continue;
        if (type->target->kind == TYPE_POINTER)
            origins[type->target->target->canon->id].is_handed_out = true;
        else if (i == 0 && name_means(function->name, MEANING_INITIALISER) &&
                 function->result->kind != TYPE_POINTER)
            origins[type->target->canon->id].is_initialised = true;
    }
}

static const char *reason_to_read(const struct origin *origins, const struct function *reader)
{
    const struct origin *holder = &origins[reader->params[0].type->target->canon->id];
    const struct origin *target = &origins[reader->result->target->canon->id];
    const char *name = function_field(reader)->name;
    if (reader->macro == MACRO_GETTER)
        return "a macro reads it";
    // A pointer to a struct that callers set up mostly leads back to the program's own.
    if (*name == '_' || name_means(name, MEANING_PRIVATE_FIELD) ||
        (target->is_initialised && !target->is_handed_out))
        return NULL;
    if (holder->is_handed_out)
        return "the library hands out such structs";
    return holder->is_initialised ? "the library initialises such structs" : NULL;
}

const char *const *lent_find(const struct api *api, struct arena *arena)
{
    const char **reasons = arena_alloc(arena, api->function_count * sizeof *reasons);
    struct origin *origins = arena_alloc(arena, api->type_count * sizeof *origins);
    for (uint32_t i = 0; i < api->function_count; i++)
        if (!function_only_supplies(api->functions[i]))
            note_function(origins, api->functions[i]);
    for (bool is_news = true; is_news;) {
        is_news = false;
        for (uint32_t i = 0; i < api->function_count; i++) {
            const struct function *reader = api->functions[i];
            if (!function_field(reader) || reasons[i] ||
                !(reasons[i] = reason_to_read(origins, reader)))
                continue;
            is_news = origins[reader->result->target->canon->id].is_handed_out = true;
        }
    }
    return reasons;
}
