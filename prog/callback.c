#include "prog/callback.h"

#include "prog/names.h"

static const struct type *param_of(const struct type *function, uint32_t index)
{
    return index < function->members->count ? function->members->items[index].type : NULL;
}

static bool is_size(const struct type *type)
{
    return type && type->kind == TYPE_INT && type->size >= sizeof(int32_t);
}

static bool is_memory(const struct type *type)
{
    return type && type->kind == TYPE_POINTER &&
           (type->target->kind == TYPE_VOID || type_is_byte(type->target));
}

// The caller's own `void *` comes first or last, so it is the last buffer with a size that counts.
static void find_stream(const struct type *function, struct callfuzz_roles *roles)
{
    for (uint32_t i = 0; i < MIN_OF(function->members->count, INT8_MAX - 2U); i++) {
        const struct type *type = param_of(function, i), *next = param_of(function, i + 1);
        const struct type *after = param_of(function, i + 2);
        if (is_memory(type) && is_size(next)) {
            bool is_counted =
                type->target->kind == TYPE_VOID && after && after->canon == next->canon;
            roles->cf_buffer = (int)i;
            roles->cf_size = (int)i + 1;
            roles->cf_count = is_counted ? (int)i + 2 : CALLFUZZ_NO_ROLE;
            roles->cf_kinds = CALLFUZZ_WRITES | (type->const_target ? 0 : CALLFUZZ_READS);
        } else if (!next && !roles->cf_kinds && is_size(function->target) &&
                   type->kind == TYPE_POINTER && is_memory(type->target)) {
            roles->cf_buffer = (int)i;
            roles->cf_kinds = CALLFUZZ_READS;
        }
    }
}

static void find_allocator(const struct type *function, struct callfuzz_roles *roles)
{
    for (uint32_t i = 0; i < MIN_OF(function->members->count, INT8_MAX - 2U); i++) {
        if (!is_size(param_of(function, i)))
            continue;
        const struct type *next = param_of(function, i + 1);
        roles->cf_size = (int)i;
        if (next && next->canon == param_of(function, i)->canon)
            roles->cf_count = (int)i + 1;
        roles->cf_kinds = CALLFUZZ_ALLOCATES;
        return;
    }
}

struct callfuzz_roles callback_roles(const struct type *function)
{
    struct callfuzz_roles roles = {0, CALLFUZZ_NO_ROLE, CALLFUZZ_NO_ROLE, CALLFUZZ_NO_ROLE};
    const struct type *result = function->target;
    if (is_memory(result))
        find_allocator(function, &roles);
    else if (result->kind == TYPE_VOID || type_is_integer(result))
        find_stream(function, &roles);
    // Any other integer is more likely a status.
    const struct type *size =
        roles.cf_size < 0 ? NULL : param_of(function, (uint32_t)roles.cf_size);
    if (size && is_size(result) &&
        (result->size == sizeof(int64_t) || result->canon == size->canon))
        roles.cf_kinds |= CALLFUZZ_COUNTS;
    return roles;
}

static enum callback_behaviour asked_by(const char *name, unsigned kinds)
{
    bool reads = name_has(name, "*read reader in input recv receive source pull fill");
    bool writes = name_has(name, "*write writer out output send sink emit");
    if (kinds & CALLFUZZ_ALLOCATES)
        return name_has(name, "*alloc allocate allocator") && !name_has(name, "*realloc resize")
                   ? CALLBACK_ALLOCATE
                   : CALLBACK_ZERO;
    if (reads == writes)
        return CALLBACK_ZERO;
    if (reads)
        return kinds & CALLFUZZ_READS ? CALLBACK_READ : CALLBACK_ZERO;
    return kinds & CALLFUZZ_WRITES ? CALLBACK_WRITE : CALLBACK_ZERO;
}

enum callback_behaviour callback_asked(const struct type *pointer, const struct usage *usage)
{
    unsigned kinds = callback_roles(pointer->target).cf_kinds;
    const char *name = usage ? usage->name : "";
    enum callback_behaviour asked = kinds ? asked_by(name, kinds) : CALLBACK_ZERO;
    // One typedef may serve to allocate and to reallocate.
    if (asked != CALLBACK_ZERO || !kinds || name_has(name, "*realloc resize"))
        return asked;
    return pointer->alias_of ? asked_by(pointer->name, kinds) : CALLBACK_ZERO;
}
