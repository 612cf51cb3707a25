// A macro's family is those that share its longest common prefix: FOO_OPEN_READ goes with
// FOO_OPEN_WRITE. An argument's are the macros that have the most of its words in their names.
#include "api/family.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "base/hash.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    SMALLEST_FAMILY = 3,
    TELLING_VALUE = 256, // Lower values are shared by too many macros.
    NAME_POINTS = 8,
    TYPE_POINTS = 4,
    OWNER_POINTS = 1,
    MOST_CHOICE_SIZE = 1 << 20, // Constants in all the choices that are remembered.
};

// Indexes into `api.constants`.
struct group {
    uint32_t *items;
    uint32_t count;
    uint32_t single_bits;
};

struct choice {
    struct group best, others;
};

static bool is_single_bit(int64_t value)
{
    return value > 0 && (value & (value - 1)) == 0;
}

static bool are_flags(uint32_t single_bits, uint32_t count)
{
    return single_bits >= SMALLEST_FAMILY && single_bits * 3 >= count * 2;
}

bool family_is_flags(const struct type *type)
{
    const struct members *enumerators = type->members;
    uint32_t single_bits = 0;
    for (uint32_t i = 0; i < enumerators->count; i++) {
        if (enumerators->items[i].value == 3)
            return false; // Plain counting starts like flags too.
        single_bits += is_single_bit(enumerators->items[i].value);
    }
    // Too few to tell by their values alone.
    return are_flags(single_bits, enumerators->count) ||
           (single_bits == enumerators->count && name_means(type->name, MEANING_OPTIONS));
}

static void add_to(const struct api *api, struct arena *arena, struct group *group,
                   uint32_t constant)
{
    if (group->count && group->items[group->count - 1] == constant)
        return;
    ARENA_PUSH(arena, group->items, group->count, constant);
    group->single_bits += is_single_bit(api->constants[constant].value);
}

// One table holds every kind of group, each under its own seed.
enum key_kind {
    KEY_PREFIX,
    KEY_WORD,
    KEY_VALUE,
};

static void file_under(struct api *api, uint64_t key, uint32_t constant)
{
    struct group *group = table_obtain(&api->families, key, &api->arena, sizeof *group);
    add_to(api, &api->arena, group, constant);
}

// Case and a plural's ending make no difference.
static uint64_t key_of_word(const char *word, size_t length)
{
    char lower[32];
    length = MIN_OF(length, sizeof lower);
    for (size_t i = 0; i < length; i++)
        lower[i] = (char)tolower((unsigned char)word[i]);
    return hash_bytes(lower, length - (length > 3 && lower[length - 1] == 's'), KEY_WORD);
}

static void index_constant(struct api *api, uint32_t index)
{
    const struct constant *constant = &api->constants[index];
    const char *word = constant->name;
    for (size_t length; (length = name_next_word(&word)); word += length) {
        file_under(api, hash_bytes(constant->name, (size_t)(word - constant->name), KEY_PREFIX),
                   index);
        file_under(api, key_of_word(word, length), index);
    }
    if ((uint64_t)constant->value + TELLING_VALUE >= UINT64_C(2) * TELLING_VALUE)
        file_under(api, hash_number((uint32_t)constant->value, KEY_VALUE), index);
}

static void index_constants(struct api *api)
{
    for (uint32_t i = 0; !api->has_families && i < api->constant_count; i++)
        if (!api->constants[i].text)
            index_constant(api, i);
    api->has_families = true;
}

// NULL if it stands alone.
static const struct group *family_of(const struct api *api, uint32_t index)
{
    const char *name = api->constants[index].name, *word = name;
    const struct group *family = NULL;
    for (size_t length; (length = name_next_word(&word)); word += length) {
        const struct group *group =
            table_get(&api->families, hash_bytes(name, (size_t)(word - name), KEY_PREFIX));
        if (word > name && group && group->count >= SMALLEST_FAMILY)
            family = group;
    }
    return family;
}

// Gives points to the macros that share a word with `name`, unless `points` is NULL. Gives a key
// for the words that count, so that names which differ only in others share one choice.
static uint64_t award(const struct api *api, uint32_t *points, const char *name, uint32_t worth)
{
    uint64_t key = worth;
    for (size_t length; (length = name_next_word(&name)); name += length) {
        uint64_t word = key_of_word(name, length);
        const struct group *group = length > 2 ? table_get(&api->families, word) : NULL;
        // A word that most macros have is the library's own name.
        if (!group || (group->count > 16 && group->count * 2 > api->constant_count))
            continue;
        key = hash_number(word, key);
        for (uint32_t i = 0; points && i < group->count; i++)
            points[group->items[i]] += worth;
    }
    return key;
}

static uint64_t award_all(const struct api *api, uint32_t *points, const char *owner,
                          const char *name, const struct type *type)
{
    return award(api, points, name, NAME_POINTS) ^
           award(api, points, type->alias_of && !type->is_system ? type->name : "", TYPE_POINTS) ^
           award(api, points, owner, OWNER_POINTS);
}

static const struct choice *choice_for(struct api *api, const char *owner, const char *name,
                                       const struct type *type)
{
    uint64_t key = award_all(api, NULL, owner, name, type);
    struct choice *choice = table_get(&api->choices, key);
    if (choice)
        return choice;
    // Kept for every argument, they would grow as functions times macros.
    if (api->choice_size > MOST_CHOICE_SIZE) {
        table_free(&api->choices);
        arena_clear(&api->choice_arena);
        api->choice_size = 0;
    }
    table_put(&api->choices, key, choice = arena_alloc(&api->choice_arena, sizeof *choice));
    uint32_t *points = memory_alloc(api->constant_count * sizeof *points), most = 0;
    award_all(api, points, owner, name, type);
    for (uint32_t i = 0; i < api->constant_count; i++)
        most = MAX_OF(most, points[i]);
    for (uint32_t i = 0; i < api->constant_count; i++)
        if (points[i])
            add_to(api, &api->choice_arena, points[i] == most ? &choice->best : &choice->others, i);
    api->choice_size += choice->best.count + choice->others.count;
    free(points);
    return choice;
}

static uint32_t any_of(const struct group *group, struct rng *rng)
{
    return group->items[rng_below(rng, group->count)];
}

static uint64_t with_flags(const struct api *api, struct rng *rng, const struct group *family,
                           uint32_t first)
{
    uint64_t bits = (uint64_t)api->constants[first].value;
    while (family && rng_percent(rng, are_flags(family->single_bits, family->count) ? 55 : 8))
        bits |= (uint64_t)api->constants[any_of(family, rng)].value;
    return bits;
}

bool family_draw(struct api *api, struct rng *rng, const char *owner, const char *name,
                 const struct type *type, uint64_t *bits)
{
    if (!api->constant_count)
        return false;
    index_constants(api);
    const struct choice *choice = choice_for(api, owner, name, type);
    if (!choice->best.count)
        return false;
    bool is_other = choice->others.count && rng_percent(rng, 30);
    uint32_t picked = any_of(is_other ? &choice->others : &choice->best, rng);
    const struct group *family = family_of(api, picked);
    *bits =
        with_flags(api, rng, family, family && rng_percent(rng, 30) ? any_of(family, rng) : picked);
    return true;
}

bool family_draw_sibling(struct api *api, struct rng *rng, uint64_t *bits)
{
    index_constants(api);
    const struct group *equal = table_get(&api->families, hash_number((uint32_t)*bits, KEY_VALUE));
    const struct group *family = equal ? family_of(api, any_of(equal, rng)) : NULL;
    if (family)
        *bits = with_flags(api, rng, family, any_of(family, rng));
    return family;
}

static void add_name(struct naming *naming, const char *name, int64_t named, int64_t value)
{
    if (name_means(name, MEANING_TEST_SENTINEL))
        return;
    naming->flags |= named > 0 ? (uint64_t)named : 0;
    naming->low = MIN_OF(naming->low, named);
    naming->high = MAX_OF(naming->high, named);
    naming->has_value |= named == value;
}

static bool group_is_flags(const struct api *api, const struct group *group)
{
    if (!group || !are_flags(group->single_bits, group->count))
        return false;
    // Plain counting starts like flags too.
    for (uint32_t i = 0; group->single_bits == SMALLEST_FAMILY && i < group->count; i++)
        if (api->constants[group->items[i]].value == 3)
            return false;
    return true;
}

// The macros that suit an integer best, and their siblings, if they have a word of its own name.
static struct group own_macros(struct api *api, struct arena *arena, const char *owner,
                               const char *name, const struct type *type)
{
    const struct group *best = &choice_for(api, owner, name, type)->best;
    uint32_t *points = arena_alloc(arena, api->constant_count * sizeof *points);
    award_all(api, points, "", name, type);
    struct group own = {0};
    const struct group *previous = NULL;
    for (uint32_t i = 0; i < best->count; i++) {
        const struct group *family = family_of(api, best->items[i]);
        for (uint32_t j = 0; family && family != previous && j < family->count; j++) {
            if (points[family->items[j]])
                add_to(api, arena, &own, family->items[j]);
            points[family->items[j]] = 0;
        }
        previous = family;
    }
    return own;
}

// For flags that share no word with their macros: those of the owner's, or else any.
static struct group flag_macros(struct api *api, struct arena *arena, const char *owner,
                                const struct type *type)
{
    const struct group *best = &choice_for(api, owner, "", type)->best;
    for (uint32_t i = 0; i < best->count; i++)
        if (group_is_flags(api, family_of(api, best->items[i])))
            return *family_of(api, best->items[i]);
    struct group all = {0};
    for (uint32_t i = 0; i < api->constant_count; i++)
        if (!api->constants[i].text && group_is_flags(api, family_of(api, i)))
            add_to(api, arena, &all, i);
    return all;
}

// Gives whether they are flags.
static bool name_by_macros(struct api *api, const char *owner, const char *name,
                           const struct type *type, bool says_flags, int64_t value,
                           struct naming *naming)
{
    struct arena arena = {0};
    index_constants(api);
    struct group own = own_macros(api, &arena, owner, name, type);
    if (says_flags && own.count < SMALLEST_FAMILY) {
        struct group others = flag_macros(api, &arena, owner, type);
        for (uint32_t i = 0; i < others.count; i++)
            add_to(api, &arena, &own, others.items[i]);
    }
    for (uint32_t i = 0; i < own.count; i++)
        add_name(naming, api->constants[own.items[i]].name, api->constants[own.items[i]].value,
                 value);
    bool is_flags = group_is_flags(api, &own);
    arena_free(&arena);
    return is_flags;
}

struct naming family_name(struct api *api, const char *owner, const char *name,
                          const struct type *type, int64_t value)
{
    struct naming naming = {0};
    bool is_flags = name_means(name, MEANING_BIT_SET) ||
                    (type->alias_of && name_means(type->name, MEANING_BIT_SET));
    if (type->kind == TYPE_ENUM) {
        for (uint32_t i = 0; i < type->members->count; i++)
            add_name(&naming, type->members->items[i].name, type->members->items[i].value, value);
        is_flags |= family_is_flags(type);
    } else if (type->kind == TYPE_INT && api->constant_count &&
               (is_flags || !name_means(name, MEANING_AMOUNT))) {
        // A macro with `size` in its name is a limit or a default, and no choice.
        is_flags |= name_by_macros(api, owner, name, type, is_flags, value, &naming);
    }
    naming.flags = is_flags ? naming.flags : 0;
    naming.has_value |= naming.flags && !((uint64_t)value & ~naming.flags);
    return naming;
}
