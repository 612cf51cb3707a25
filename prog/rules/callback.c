#include "prog/rules/callback.h"

#include "api/lexicon.h"
#include "prog/value.h"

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
    return type && type->kind == TYPE_POINTER && type_is_byte_or_void(type->target);
}

static bool is_bytes_at(const struct type *function, uint32_t index)
{
    const struct type *type = param_of(function, index);
    return is_memory(type) && type->target->kind != TYPE_VOID;
}

static bool is_like_fread(const struct type *function)
{
    return function->members->count == 4 && is_memory(param_of(function, 0)) &&
           is_size(param_of(function, 1)) &&
           param_of(function, 2)->canon == param_of(function, 1)->canon &&
           param_of(function, 3)->kind == TYPE_POINTER;
}

// The same without a count.
static bool is_like_short_fread(const struct type *function)
{
    return function->members->count == 3 && is_memory(param_of(function, 0)) &&
           is_size(param_of(function, 1)) &&
           function->target->canon == param_of(function, 1)->canon &&
           is_memory(param_of(function, 2)) && !is_bytes_at(function, 2) &&
           !param_of(function, 2)->const_target;
}

// The caller's own `void *` mostly comes first, so it is the last buffer with a size that counts. A
// leading `void *` is one only before a 64-bit size, and if no other memory follows.
static void find_stream(const struct type *function, struct callfuzz_roles *roles)
{
    uint32_t count = MIN_OF(function->members->count, INT8_MAX);
    for (uint32_t i = 0; i < count; i++) {
        const struct type *type = param_of(function, i), *next = param_of(function, i + 1);
        bool may_be_cookie = i == 0 && !is_bytes_at(function, 0) && !is_like_fread(function) &&
                             !is_like_short_fread(function);
        if (is_memory(type) && is_size(next) &&
            !(may_be_cookie &&
              (next->size < sizeof(int64_t) || is_memory(param_of(function, 2))))) {
            bool has_more = is_size(param_of(function, i + 2)) && !is_like_fread(function);
            roles->cf_buffer = (int)i;
            roles->cf_size = (int)i + 1;
            roles->cf_count = is_like_fread(function) ? 2 : CALLFUZZ_NO_ROLE;
            roles->cf_kinds = CALLFUZZ_WRITES | (type->const_target ? 0 : CALLFUZZ_READS) |
                              (may_be_cookie || has_more ? CALLFUZZ_UNSURE : 0);
        } else if (!next && !roles->cf_kinds && is_size(function->target) &&
                   type->kind == TYPE_POINTER && is_memory(type->target)) {
            roles->cf_buffer = (int)i;
            roles->cf_kinds = CALLFUZZ_READS;
        }
    }
}

// The size is the first of the widest integers, times the next if that has its type.
static void find_allocator(const struct type *function, struct callfuzz_roles *roles)
{
    const struct type *size = NULL;
    uint32_t integers = 0, pointers = 0;
    for (uint32_t i = 0; i < MIN_OF(function->members->count, INT8_MAX); i++) {
        const struct type *type = param_of(function, i), *next = param_of(function, i + 1);
        integers += type_is_integer(type);
        pointers += type->kind == TYPE_POINTER;
        if (!is_size(type) || (size && type->size <= size->size))
            continue;
        size = type;
        roles->cf_size = (int)i;
        roles->cf_count = next && next->canon == type->canon ? (int)i + 1 : CALLFUZZ_NO_ROLE;
    }
    // A second pointer may be a block to resize or free.
    bool is_unsure = pointers > 1 || integers > (roles->cf_count == CALLFUZZ_NO_ROLE ? 1U : 2U);
    if (size)
        roles->cf_kinds = CALLFUZZ_ALLOCATES | (is_unsure ? CALLFUZZ_UNSURE : 0);
}

static uint32_t count_numbers(const struct type *function)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < function->members->count; i++)
        count += param_of(function, i)->kind != TYPE_POINTER;
    return count;
}

// Beside pointers it takes only the offset, and perhaps an int after that.
struct callfuzz_motion callback_motion(const struct type *function)
{
    struct callfuzz_motion motion = {.cf_offset = CALLFUZZ_NO_ROLE, .cf_whence = CALLFUZZ_NO_ROLE};
    uint32_t i = 0;
    while (param_of(function, i) && param_of(function, i)->kind == TYPE_POINTER)
        i++;
    const struct type *offset = param_of(function, i), *next = param_of(function, i + 1);
    bool has_whence = next && type_is_integer(next) && next->size == sizeof(int);
    if (!is_size(offset) || count_numbers(function) != 1U + has_whence ||
        (function->target->kind != TYPE_VOID && !type_is_integer(function->target)))
        return motion;
    return (struct callfuzz_motion){(int)i,
                                    has_whence ? (int)i + 1 : CALLFUZZ_NO_ROLE,
                                    {offset->size, type_class(offset)},
                                    function->target->canon == offset->canon &&
                                        offset->size == sizeof(int64_t)};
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
    if (callback_motion(function).cf_offset != CALLFUZZ_NO_ROLE)
        roles.cf_kinds |= CALLFUZZ_MOVES;
    // One with a second pointer more likely stores its answer.
    if (is_size(result) && !count_numbers(function) &&
        (function->members->count < 2 ||
         param_of(function, 1)->canon == param_of(function, 0)->canon))
        roles.cf_kinds |= CALLFUZZ_TELLS;
    return roles;
}

static enum callback_behaviour steering_asked_by(const char *name, unsigned kinds,
                                                 const struct type *result)
{
    if (kinds & CALLFUZZ_MOVES && name_means(name, MEANING_SEEKER))
        return type_is_truth(result) ? CALLBACK_MOVE : CALLBACK_SEEK;
    if (kinds & CALLFUZZ_MOVES && name_means(name, MEANING_SKIPPER))
        return CALLBACK_SKIP;
    if (kinds & CALLFUZZ_TELLS && name_means(name, MEANING_TELLER))
        return CALLBACK_TELL;
    return kinds & CALLFUZZ_TELLS && name_means(name, MEANING_MEASURER) ? CALLBACK_MEASURE
                                                                        : CALLBACK_ZERO;
}

static enum callback_behaviour asked_by(const char *name, unsigned kinds, const struct type *result)
{
    enum callback_behaviour steering = steering_asked_by(name, kinds, result);
    if (steering != CALLBACK_ZERO)
        return steering;
    bool reads = name_means(name, MEANING_SOURCE);
    bool writes = name_means(name, MEANING_SINK);
    if (kinds & CALLFUZZ_ALLOCATES)
        return name_means(name, MEANING_ALLOCATOR) && !name_means(name, MEANING_REALLOCATOR)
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
    if (usage_has(usage, RULE_DRAINS))
        return CALLBACK_DRAIN;
    enum callback_behaviour asked =
        kinds ? asked_by(name, kinds, pointer->target->target) : CALLBACK_ZERO;
    // One typedef may serve to allocate and to reallocate.
    if (asked != CALLBACK_ZERO || !kinds || name_means(name, MEANING_REALLOCATOR))
        return asked;
    const struct type *named = pointer->alias_of ? pointer : pointer->target;
    return named->alias_of ? asked_by(named->name, kinds, pointer->target->target) : CALLBACK_ZERO;
}

static bool has_one_reading(const struct type *function, const char *name)
{
    struct callfuzz_roles roles = callback_roles(function);
    if (roles.cf_kinds & CALLFUZZ_UNSURE)
        return false;
    // Two integers could as well be a size with its alignment or flags.
    if (roles.cf_kinds & CALLFUZZ_ALLOCATES)
        return roles.cf_count == CALLFUZZ_NO_ROLE || name_means(name, MEANING_ZEROING_ALLOCATOR);
    // Nothing says which status means success.
    return function->target->kind == TYPE_VOID || roles.cf_kinds & CALLFUZZ_COUNTS ||
           roles.cf_size == CALLFUZZ_NO_ROLE;
}

// A plain int from a seek could as well be true for success, unless it is fseek's very signature.
static bool has_one_answer(const struct type *function, enum callback_behaviour behaviour)
{
    struct callfuzz_motion motion = callback_motion(function);
    if (motion.cf_offset == CALLFUZZ_NO_ROLE || function->target->kind == TYPE_VOID)
        return true;
    bool has_whence = motion.cf_whence != CALLFUZZ_NO_ROLE;
    if (behaviour == CALLBACK_SKIP)
        return !has_whence && motion.cf_gives_position;
    return has_whence || behaviour == CALLBACK_MOVE;
}

bool callback_is_dutiful(const struct value *value, const struct usage *usage)
{
    return value->kind == VALUE_CALLBACK && value->behaviour != CALLBACK_ZERO &&
           value->behaviour == callback_asked(value->type, usage) &&
           (wire_callback_steers(value->behaviour)
                ? has_one_answer(value->type->target, value->behaviour)
                : has_one_reading(value->type->target, usage ? usage->name : ""));
}
