#include "triage/judge/blame.h"

const char *blame_call(struct arena *arena, const struct function *function)
{
    return arena_format(arena, "%s call", function->name);
}

const char *blame_omission(struct arena *arena, const struct function *function)
{
    return arena_format(arena, "%s missing", function->name);
}

const char *blame_type(struct arena *arena, const struct type *type)
{
    return arena_format(arena, "%s object", (type_is_record(type) ? type->canon : type)->name);
}

const char *blame_argument(struct arena *arena, const struct function *function, uint32_t argument)
{
    const struct type *type =
        argument < function->param_count ? function->params[argument].type : NULL;
    if (type && type->kind == TYPE_POINTER && type_is_record(type->target) &&
        !type->target->is_system)
        return blame_type(arena, type->target);
    // A handle may be a `void *` or an integer under a name of its own.
    if (type && !argument && type->alias_of && !type->is_system && type->size == sizeof(void *))
        return blame_type(arena, type);
    return arena_format(arena, "%s %u", function->name, argument);
}
