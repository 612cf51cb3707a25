#include "drivers/build/slots.h"

#include "learn/source/facts.h"

#include <string.h>

enum {
    MOST_GROWTH = 1 << 16, // Of a string, an array or a file.
    LARGEST_SEED = 768 << 10,
};

struct maker {
    struct arena *arena;
    const struct slice *roots;
    const struct test_run *run;
    struct driver_slot *slots;
    uint32_t count;
    struct buffer *seed;
    bool has_paths, has_fixed, has_unrun;
};

static void append_field(const struct driver_slot *slot, const void *data, size_t size,
                         struct buffer *input)
{
    int letter = slot->low == slot->high ? FIELD_ARRAY : FIELD_BYTES;
    buffer_format(input, FIELD_MARK "%c", slot->role == ROLE_NUMBER ? FIELD_NUMBER : letter);
    buffer_append(input, data, size);
}

// NULL if the site did not run.
static const struct note *value_of(const struct maker *maker, const struct source_site *site)
{
    return site && site->id ? test_run_find(maker->run, NOTE_VALUE, site->id) : NULL;
}

// From 1; 0 if there is none.
static uint32_t slot_of(const struct maker *maker, const struct source_site *site)
{
    for (uint32_t i = 0; site && site->id && i < maker->count; i++)
        if (maker->slots[i].site == site->id)
            return i + 1;
    return 0;
}

// The first string with these bytes, likewise.
static uint32_t find_twin(const struct maker *maker, const struct note *value)
{
    for (uint32_t i = 0; value->size && i < maker->count; i++)
        if (maker->slots[i].role == ROLE_BYTES && maker->slots[i].unit == 1 &&
            maker->slots[i].seed_hash == fields_hash(value->data, value->size))
            return i + 1;
    return 0;
}

static void add_field(struct maker *maker, struct driver_slot slot, const uint8_t *data,
                      size_t size)
{
    if (maker->count == MOST_FIELDS - 1 || maker->seed->size + size > LARGEST_SEED ||
        memmem(data, size, FIELD_MARK, FIELD_MARK_SIZE - 1))
        return;
    slot.seed_hash = fields_hash(data, size);
    append_field(&slot, data, size, maker->seed);
    ARENA_PUSH(maker->arena, maker->slots, maker->count, slot);
}

// The analysis cannot follow every way of making a path, but the run shows what was opened.
static bool is_part_of_path(const struct maker *maker, const struct note *value)
{
    const char *text = (const char *)value->data;
    for (size_t i = 0; *text && i < maker->run->count; i++) {
        const struct note *note = &maker->run->notes[i];
        const char *path = (const char *)note->data;
        for (const char *at = path; note->kind == NOTE_PATH && (at = strstr(at, text)); at++) {
            const char *end = at + strlen(text);
            if ((at == path || at[-1] == '/' || strchr("/.", *text)) &&
                (strchr("/.", *end) || end[-1] == '/'))
                return true;
        }
    }
    return false;
}

static int64_t number_of(const struct source_site *site, const struct note *value)
{
    return fields_number(value->data, value->size, site->scalar.is_signed);
}

// How many elements the array of a tied number has; 0 if that is not known.
static int64_t count_of(const struct maker *maker, const struct root_definition *root)
{
    const struct note *array = value_of(maker, root->array);
    return array ? (int64_t)(array->size / root->array->scalar.size) : root->array_count;
}

// Such a length goes on being that of its array, with or without the terminator.
static bool is_measure(const struct maker *maker, const struct root_definition *root)
{
    const struct note *value = value_of(maker, root->site);
    if (!root->is_tied || root->is_index || !value || !value_of(maker, root->array) ||
        root->array_count || root->demands & (DEMAND_FIXED_NUMBER | DEMAND_AT_MOST) ||
        root->site->scalar.size < sizeof(int))
        return false;
    int64_t extra = number_of(root->site, value) - count_of(maker, root);
    return extra == 0 || (extra == 1 && root->array->kind == SITE_LITERAL);
}

static unsigned demands_of(const struct maker *maker, const struct root_definition *array)
{
    unsigned demands = array->demands;
    for (size_t i = 0; i < maker->roots->count; i++)
        if (maker->roots->items[i].array == array->site &&
            !is_measure(maker, &maker->roots->items[i]))
            demands |= DEMAND_LONG;
    return demands;
}

// False if it can have only the one value.
static bool bound_number(const struct maker *maker, const struct root_definition *root, int64_t own,
                         struct driver_slot *slot)
{
    const struct source_site *site = root->site;
    unsigned demands = root->demands;
    if (demands & DEMAND_ENUM)
        demands = site->names.count ? demands & ~DEMAND_ENUM : demands | DEMAND_AT_MOST;
    bool is_bounded = root->is_tied || demands & DEMANDS_OF_NUMBERS;
    if (demands & DEMAND_FIXED_NUMBER ||
        (is_bounded && (site->scalar.is_real || own < 0 || own > INT32_MAX)))
        return false;
    if (site->scalar.is_bool)
        slot->high = 1;
    else if (demands & DEMAND_AT_MOST)
        slot->high = own;
    else if (root->is_tied)
        slot->high = MAX_OF(own, count_of(maker, root) - root->is_index);
    else if (is_bounded)
        slot->high = MAX_OF(own, demands & DEMAND_FEW ? FACT_MOST_ROUNDS : FACT_LARGEST_ALLOCATION);
    else
        slot->low = 1; // Which is no range.
    if (site->names.count && !root->is_tied && !(demands & DEMAND_AT_MOST)) {
        slot->choices = site->choices;
        slot->choice_count = (uint32_t)site->names.count;
        return slot->choice_count > 1;
    }
    if (site->scalar.size < sizeof(int))
        slot->high =
            MIN_OF(slot->high, (1 << (8 * site->scalar.size - site->scalar.is_signed)) - 1);
    return slot->low != slot->high && (*site->type || !site->names.count);
}

static bool bound_bytes(const struct maker *maker, const struct root_definition *root,
                        const struct note *value, struct driver_slot *slot)
{
    enum site_kind kind = root->site->kind;
    bool is_array = kind == SITE_ARRAY || kind == SITE_FILL;
    unsigned demands = demands_of(maker, root) | (is_array ? DEMAND_LONG | DEMAND_SHORT : 0);
    int64_t size = (int64_t)value->size;
    if (demands & DEMAND_FIXED_TEXT ||
        ((is_array || kind == SITE_LIST) && demands & DEMANDS_OF_NUMBERS))
        return false;
    slot->role = ROLE_BYTES;
    slot->low =
        demands & DEMAND_LONG ? size : MIN_OF(size, demands & DEMAND_NOT_EMPTY ? slot->unit : 0);
    slot->high = demands & DEMAND_SHORT ? size : size + MOST_GROWTH;
    slot->is_text =
        (kind == SITE_LITERAL || kind == SITE_STRING) && !memchr(value->data, 0, value->size);
    slot->is_terminated = is_array && slot->unit == 1 && size && !value->data[size - 1];
    slot->follows = slot->unit == 1 ? find_twin(maker, value) : 0;
    return slot->high > 0;
}

static void add_root(struct maker *maker, const struct root_definition *root)
{
    const struct source_site *site = root->site;
    const struct note *value = value_of(maker, site);
    if (!(root->demands & DEMAND_USED) || is_measure(maker, root))
        return;
    struct driver_slot slot = {site->id, ROLE_NUMBER, site->scalar.size,
                               .is_signed = site->scalar.is_signed};
    if (value && site->kind != SITE_NUMBER && is_part_of_path(maker, value))
        maker->has_paths = true;
    else if (value &&
             (site->kind == SITE_NUMBER ? bound_number(maker, root, number_of(site, value), &slot)
                                        : bound_bytes(maker, root, value, &slot)))
        add_field(maker, slot, value->data, value->size);
    else if (!value && site->id && !site->is_off)
        maker->has_unrun = true;
    else
        maker->has_fixed = true;
}

static void add_file(struct maker *maker, const struct note *note)
{
    const char *path = (const char *)note->data;
    size_t head = MIN_OF(strlen(path) + 1, note->size), size = note->size - head;
    for (uint32_t i = 0; i < maker->count; i++)
        if (maker->slots[i].path && strcmp(maker->slots[i].path, path) == 0)
            return;
    add_field(maker,
              (struct driver_slot){.role = ROLE_FILE,
                                   .unit = 1,
                                   .high = (int64_t)size + MOST_GROWTH,
                                   .path = arena_format(maker->arena, "%s", path)},
              note->data + head, size);
}

// Those that have no field.
static void add_follower(struct maker *maker, const struct root_definition *root)
{
    const struct source_site *site = root->site;
    const struct note *value = value_of(maker, site);
    struct driver_slot slot = {site->id, ROLE_MAY_BE_NULL, .unit = site->scalar.size};
    if (is_measure(maker, root)) {
        slot.role = ROLE_MEASURE;
        slot.follows = slot_of(maker, root->array);
        slot.low = number_of(site, value) - count_of(maker, root);
    } else if (value && !demands_of(maker, root) &&
               (site->kind == SITE_LITERAL || site->kind == SITE_TEXT)) {
        slot.role = ROLE_ECHO;
        slot.follows = find_twin(maker, value);
    }
    if (slot.follows)
        ARENA_PUSH(maker->arena, maker->slots, maker->count, slot);
}

static const char *explain(const struct maker *maker)
{
    struct words kinds = {0};
    if (maker->has_paths)
        words_add(maker->arena, &kinds, "paths");
    if (maker->has_fixed)
        words_add(maker->arena, &kinds,
                  "values that the test depends on, such as indexes, loop bounds and formats");
    if (maker->has_unrun)
        words_add(maker->arena, &kinds, "in code that the test skips");
    if (*maker->roots->excuses)
        words_add(maker->arena, &kinds, maker->roots->excuses);
    return kinds.count
               ? arena_format(maker->arena, "the only constants that reach the library are %s",
                              words_join(maker->arena, &kinds, "; "))
               : "no constant of the test reaches an input of the library";
}

const char *slots_make(struct arena *arena, const struct slice *roots,
                       const struct test_run *recording, struct driver *driver, struct buffer *seed)
{
    struct maker maker = {arena, roots, recording, .seed = seed};
    seed->size = 0;
    buffer_format(seed, "%s", driver->name);
    for (size_t i = 0; i < roots->count; i++)
        add_root(&maker, &roots->items[i]);
    for (size_t i = 0; i < recording->count; i++)
        if (recording->notes[i].kind == NOTE_FILE)
            add_file(&maker, &recording->notes[i]);
    if (maker.count == 0)
        return explain(&maker);
    for (size_t i = 0; i < roots->count; i++)
        add_follower(&maker, &roots->items[i]);
    for (size_t i = 0; i < recording->count; i++)
        if (recording->notes[i].kind == NOTE_NULL)
            ARENA_PUSH(arena, maker.slots, maker.count,
                       ((struct driver_slot){recording->notes[i].id, ROLE_MAY_BE_NULL, .unit = 1}));
    driver->slots = maker.slots;
    driver->slot_count = maker.count;
    return NULL;
}
