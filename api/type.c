// Questions about types.
#include "api/api.h"
#include "protocol/thunk.h"
#include "protocol/wire.h"

#include <string.h>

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

const struct type *type_void_handle(const struct type *type)
{
    if (type->kind != TYPE_POINTER || type->target->kind != TYPE_VOID)
        return NULL;
    const struct type *named = first_typedef(type->target);
    named = named ? named : first_typedef(type);
    // Such names as "voidp" and "gpointer" are only other ways to write void*.
    if (!named || strcasestr(named->name, "void") || strcasestr(named->name, "pointer"))
        return NULL;
    return named;
}

static bool pointer_accepts(const struct type *to, const struct type *from)
{
    const struct type *to_handle = type_void_handle(to);
    const struct type *from_handle = type_void_handle(from);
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
