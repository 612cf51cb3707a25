// Questions about types.
#include "api/api.h"
#include "api/lexicon.h"
#include "api/names.h"
#include "protocol/thunk.h"
#include "protocol/wire.h"

#include <string.h>

bool type_is_truth(const struct type *type)
{
    return type->kind == TYPE_BOOL || name_means(type->name, MEANING_TRUTH);
}

uint8_t type_class(const struct type *type)
{
    if (type_is_integer(type))
        return type->is_signed ? CALLFUZZ_SIGNED : CALLFUZZ_UNSIGNED;
    return type->kind == TYPE_POINTER ? CALLFUZZ_POINTER : CALLFUZZ_OTHER;
}

// The typedef at the bottom of a chain of them, or NULL for a type that is none.
static const struct type *first_typedef(const struct type *type)
{
    while (type->alias_of && type->alias_of->alias_of)
        type = type->alias_of;
    return type->alias_of ? type : NULL;
}

bool type_is_plain_void_name(const char *name)
{
    return strcasestr(name, "void") || strcasestr(name, "pointer");
}

static const struct type *named_void(const struct type *type)
{
    if (type->kind != TYPE_POINTER || type->target->kind != TYPE_VOID)
        return NULL;
    const struct type *named = first_typedef(type->target);
    named = named ? named : first_typedef(type);
    return named && !type_is_plain_void_name(named->name) ? named : NULL;
}

// The typedef of `void*` that a pointer points to, or NULL.
static const struct type *named_pointee(const struct type *type)
{
    const struct type *named = type->kind == TYPE_POINTER ? named_void(type->target) : NULL;
    return named && named->kind == TYPE_POINTER ? named : NULL;
}

const struct type *type_void_handle(const struct type *type)
{
    const struct type *named = named_void(type);
    if (named)
        return named->is_pointee ? NULL : named;
    named = named_pointee(type);
    return named && named->is_pointee ? named : NULL;
}

void types_find_pointees(struct api *api)
{
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct type *named = named_pointee(api->functions[i]->result);
        if (named)
            api->types[named->id]->is_pointee = true;
    }
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        for (uint32_t j = 0; j <= function->param_count; j++) {
            const struct type *named =
                named_void(j < function->param_count ? function->params[j].type : function->result);
            if (named)
                api->types[named->id]->is_pointee = false;
        }
    }
}

bool type_mixes_handles(const struct type *a, const struct type *b)
{
    for (; a->kind == TYPE_POINTER && b->kind == TYPE_POINTER; a = a->target, b = b->target)
        if (named_void(a) && named_void(b))
            return named_void(a) != named_void(b);
    return false;
}

static bool pointer_accepts(const struct type *to, const struct type *from)
{
    const struct type *to_handle = named_void(to);
    const struct type *from_handle = named_void(from);
    if (to_handle && from_handle)
        return to_handle == from_handle;
    if (to->canon == from->canon || to->target->kind == TYPE_VOID ||
        from->target->kind == TYPE_VOID)
        return true;
    return type_is_integer(to->target) && type_is_integer(from->target) &&
           to->target->size == from->target->size;
}

bool type_accepts(const struct type *to, const struct type *from)
{
    if (to->kind == TYPE_POINTER && from->kind == TYPE_POINTER)
        return pointer_accepts(to, from);
    return to->canon == from->canon || (type_is_integer(to) && type_is_integer(from));
}

bool type_is_sentinel(const struct type *type, int64_t value)
{
    const struct members *names = type->kind == TYPE_ENUM ? type->members : NULL;
    if (!names || names->count < 3)
        return false;
    const struct member *first = names->items, *last = first + names->count - 1;
    const struct member *edge = last->value == value ? last : first;
    if (edge->value != value)
        return false;
    bool has_opposite = false;
    for (const struct member *other = first; other <= last; other++) {
        if (other != edge && other->value == value)
            return false;
        has_opposite |= other > first && name_means(name_last_word(other->name), MEANING_LEAST);
    }
    const char *word = name_last_word(edge->name);
    // A plain X_END is mostly a value, as in SEEK_END.
    if (word[strlen(word) - 1] == '_')
        return name_means(word, MEANING_FENCE);
    bool starts_as_count = name_means(edge->name, MEANING_NUMBER_OF);
    return edge == last && (value == INT32_MAX || (starts_as_count && value == names->count - 1) ||
                            name_means(word, MEANING_TALLY) ||
                            (name_means(word, MEANING_GREATEST) && !has_opposite));
}

int type_member(const struct type *type, const char *name)
{
    for (uint32_t i = 0; type->members && i < type->members->count; i++)
        if (strcmp(type->members->items[i].name, name) == 0)
            return (int)i;
    return -1;
}

bool type_is_stream(const struct type *type)
{
    return type->kind == TYPE_POINTER && type->target->kind == TYPE_STRUCT &&
           strcmp(type->target->canon->name, "struct _IO_FILE") == 0;
}

bool type_holds_pointers(const struct type *type)
{
    if (type->kind == TYPE_ARRAY)
        return type_holds_pointers(type->target);
    for (uint32_t i = 0; type_is_record(type) && i < type->members->count; i++)
        if (type_holds_pointers(type->members->items[i].type))
            return true;
    return type->kind == TYPE_POINTER;
}

bool type_holds_rows(const struct type *pointer)
{
    const struct type *target = pointer->kind == TYPE_POINTER ? pointer->target : NULL;
    return target && (target->kind == TYPE_INT || target->kind == TYPE_FLOAT);
}

const struct type *type_step(const struct type *type, uint32_t step)
{
    if (type_is_record(type))
        return step < type->members->count ? type->members->items[step].type : NULL;
    bool indexed = type->kind == TYPE_POINTER ||
                   (type->kind == TYPE_ARRAY && (!type->count || step < type->count));
    if (!indexed || !type->target->size || (uint64_t)step * type->target->size > LIMIT_OBJECT_SIZE)
        return NULL;
    return type->target;
}

const struct member *type_step_field(const struct type *type, uint32_t step)
{
    return type_is_record(type) ? &type->members->items[step] : NULL;
}

uint64_t type_step_offset(const struct type *type, uint32_t step)
{
    const struct member *field = type_step_field(type, step);
    return field ? field->offset : (uint64_t)step * type->target->size;
}
