#include "gen/header/fields.h"

#include "api/names.h"
#include "gen/header/functions.h"
#include "prog/technique.h"

#include <string.h>

// Both arrays go by the id of a canonical type.
struct survey {
    struct api *api;
    struct arena arena;
    uint32_t type_count;
    const struct type **held; // How a struct that programs can come by is spelt; else NULL.
    bool *is_wanted;          // Some function takes it, or one of its fields leads to such.
};

struct field {
    const struct type *holder;
    uint32_t index;
    const char *macro; // One that reads it, or NULL.
};

// The library's struct or union that a type points to; else NULL.
static const struct type *pointee_of(const struct type *type)
{
    const struct type *target = type->kind == TYPE_POINTER ? type->target : NULL;
    return target && type_is_record(target) && !target->canon->is_system ? target : NULL;
}

// Says whether that is news.
static bool hold(struct survey *survey, const struct type *pointer)
{
    const struct type *record = pointee_of(pointer);
    if (!record || survey->held[record->canon->id])
        return false;
    survey->held[record->canon->id] = record;
    return true;
}

static void survey_function(struct survey *survey, const struct function *function)
{
    hold(survey, function->result);
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct type *type = function->params[i].type;
        if (pointee_of(type))
            survey->is_wanted[type->target->canon->id] = true;
        hold(survey, pointee_of(type) || type->kind != TYPE_POINTER ? type : type->target);
    }
}

// Nothing says which member of a union is set, so only structs are entered.
static uint32_t count_fields(const struct type *type)
{
    return type->kind == TYPE_STRUCT && type == type->canon ? type->members->count : 0;
}

static bool leads_to_wanted(const struct survey *survey, const struct member *field)
{
    return pointee_of(field->type) && survey->is_wanted[field->type->target->canon->id];
}

// Follows each field one step, both ways. Says whether that found anything new.
static bool spread(struct survey *survey)
{
    bool is_news = false;
    for (uint32_t id = 0; id < survey->type_count; id++) {
        const struct type *type = survey->api->types[id];
        for (uint32_t i = 0; i < count_fields(type); i++) {
            const struct member *field = &type->members->items[i];
            if (!leads_to_wanted(survey, field))
                continue;
            is_news |= !survey->is_wanted[id];
            survey->is_wanted[id] = true;
            is_news |= survey->held[id] && hold(survey, field->type);
        }
    }
    return is_news;
}

static const struct member *member_of(const struct field *field)
{
    return &field->holder->members->items[field->index];
}

// For a macro whose whole body is `(param)->name`, that name; else NULL.
static const char *name_read_by(const struct definition *macro)
{
    const char *words[3];
    size_t count = 0;
    for (size_t i = 0; macro->params.count == 1 && i < macro->body.count; i++) {
        if (strchr("()", *macro->body.items[i]))
            continue;
        if (count == COUNT_OF(words))
            return NULL;
        words[count++] = macro->body.items[i];
    }
    bool reads = count == COUNT_OF(words) && strcmp(words[0], macro->params.items[0]) == 0 &&
                 strcmp(words[1], "->") == 0;
    return reads ? words[2] : NULL;
}

// A macro's parameter has no type. Of the structs with such a field, it is taken to be the one that
// is named most like the macro; NULL if no one is.
static const struct type *holder_for(const struct survey *survey, const char *macro,
                                     const char *name)
{
    const struct type *best = NULL;
    int best_overlap = -1;
    for (uint32_t id = 0; id < survey->type_count; id++) {
        const struct type *holder = survey->held[id];
        int overlap =
            holder && type_member(holder, name) >= 0 ? (int)name_overlap(holder->name, macro) : -1;
        if (overlap >= 0 && overlap >= best_overlap)
            best = overlap > best_overlap ? holder : NULL;
        best_overlap = MAX_OF(best_overlap, overlap);
    }
    return best;
}

static void match_macro(const struct survey *survey, const struct definition *macro,
                        struct field *fields, size_t count)
{
    const char *name = *macro->name == '_' ? NULL : name_read_by(macro);
    const struct type *holder = name ? holder_for(survey, macro->name, name) : NULL;
    for (size_t i = 0; holder && i < count; i++)
        if (fields[i].holder == holder && !fields[i].macro &&
            strcmp(member_of(&fields[i])->name, name) == 0)
            fields[i].macro = macro->name;
}

static void add_reader(struct survey *survey, const struct field *field,
                       const struct request *request)
{
    const char *type = field->holder->name;
    const char *keyword_end = strpbrk(type, " @");
    const char *name =
        field->macro ? field->macro
                     : arena_format(&survey->arena, "%s__%s", keyword_end ? keyword_end + 1 : type,
                                    member_of(field)->name);
    if (strchr(type, '@') || functions_is_skipped(request, name))
        return;
    struct param holder = {
        .name = "", .type = api_pointer_to(survey->api, field->holder, true), .size_param = -1};
    api_add_function(survey->api,
                     &(struct function){.name = name,
                                        .result = member_of(field)->type,
                                        .params = &holder,
                                        .param_count = 1,
                                        .macro = field->macro ? MACRO_GETTER : MACRO_FIELD,
                                        .field = field->index});
}

void fields_add(struct api *api, const struct definitions *definitions,
                const struct request *request)
{
    struct survey survey = {.api = api, .type_count = api->type_count};
    survey.held = arena_alloc(&survey.arena, api->type_count * sizeof(struct type *));
    survey.is_wanted = arena_alloc(&survey.arena, api->type_count * sizeof(bool));
    for (uint32_t i = 0; i < api->function_count && technique_is_on(TECHNIQUE_MACROS); i++)
        survey_function(&survey, api->functions[i]);
    while (spread(&survey))
        continue;

    struct field *fields = NULL;
    size_t count = 0;
    for (uint32_t id = 0; id < survey.type_count; id++)
        for (uint32_t i = 0; survey.held[id] && i < count_fields(api->types[id]); i++)
            if (leads_to_wanted(&survey, &api->types[id]->members->items[i]))
                ARENA_PUSH(&survey.arena, fields, count,
                           ((struct field){survey.held[id], i, NULL}));
    for (size_t i = 0; count && i < definitions->own_count; i++)
        match_macro(&survey, definitions->own[i], fields, count);
    for (size_t i = 0; i < count; i++)
        add_reader(&survey, &fields[i], request);
    arena_free(&survey.arena);
}
