// Finds constants, enumerators and skipped functions by name, and functions by pattern. Most runs
// look for none, so the indexes are made at the first question.
#include "api/api.h"
#include "api/names.h"
#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

enum name_space {
    NAME_CONSTANT,
    NAME_ENUMERATOR,
    NAME_SKIPPED,
};

// The first of a name counts.
static void enter(struct api *api, enum name_space space, const char *name, void *entry)
{
    uint64_t key = hash_text(name, space);
    if (!table_get(&api->names, key))
        table_put(&api->names, key, entry);
}

static void index_names(struct api *api)
{
    for (uint32_t i = 0; i < api->constant_count; i++)
        enter(api, NAME_CONSTANT, api->constants[i].name, &api->constants[i]);
    for (uint32_t i = 0; i < api->skipped_count; i++)
        enter(api, NAME_SKIPPED, api->skipped[i].function, &api->skipped[i]);
    for (uint32_t i = 0; i < api->type_count; i++) {
        const struct type *type = api->types[i];
        for (uint32_t j = 0; type->kind == TYPE_ENUM && !type->alias_of && j < type->members->count;
             j++)
            enter(api, NAME_ENUMERATOR, type->members->items[j].name, &type->members->items[j]);
    }
    // No name is empty, so this only keeps a model without any from being gone through again.
    enter(api, NAME_CONSTANT, "", api);
}

static const void *find(struct api *api, enum name_space space, const char *name)
{
    if (!api->names.count)
        index_names(api);
    return *name ? table_get(&api->names, hash_text(name, space)) : NULL;
}

const struct constant *api_constant(struct api *api, const char *name)
{
    return find(api, NAME_CONSTANT, name);
}

const struct member *api_enumerator(struct api *api, const char *name)
{
    return find(api, NAME_ENUMERATOR, name);
}

const struct skipped *api_skipped(struct api *api, const char *name)
{
    return find(api, NAME_SKIPPED, name);
}

const struct selection *api_select(struct api *api, uint32_t count,
                                   bool (*passes)(const struct api *api, uint32_t index))
{
    struct selection *selection = table_get(&api->selections, (uintptr_t)passes);
    if (selection)
        return selection;
    selection = arena_alloc(&api->arena, sizeof *selection);
    table_put(&api->selections, (uintptr_t)passes, selection);
    for (uint32_t i = 0; i < count; i++)
        if (passes(api, i))
            ARENA_PUSH(&api->arena, selection->items, selection->count, i);
    return selection;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const struct function *const *)a)->name,
                  (*(const struct function *const *)b)->name);
}

struct api_search api_search(struct api *api, const char *pattern)
{
    if (!api->alphabetic) {
        api->alphabetic = arena_copy(&api->arena, api->functions,
                                     api->function_count * sizeof(struct function *));
        qsort(api->alphabetic, api->function_count, sizeof(struct function *), compare_names);
    }
    // Without a wildcard or overloads, the terminator is part of what must match.
    size_t size = strcspn(pattern, "*?[\\");
    struct api_search search = {api, pattern, size + (!pattern[size] && !api->is_cxx), 0};
    for (uint32_t end = api->function_count; search.next < end;) {
        uint32_t middle = search.next + (end - search.next) / 2;
        if (strncmp(api->alphabetic[middle]->name, pattern, search.prefix_size) < 0)
            search.next = middle + 1;
        else
            end = middle;
    }
    return search;
}

struct api_search api_overloads(struct api *api, struct arena *arena,
                                const struct function *function)
{
    return api_search(api, name_stem(arena, function->name));
}

const struct function *api_next_match(struct api_search *search)
{
    while (search->next < search->api->function_count) {
        const struct function *function = search->api->alphabetic[search->next++];
        if (strncmp(function->name, search->pattern, search->prefix_size) != 0)
            break;
        if (name_matches(search->pattern, function->name))
            return function;
    }
    return NULL;
}

bool api_asks_for_private(struct api *api, const char *pattern)
{
    struct api_search search = api_search(api, pattern);
    for (const struct function *function; (function = api_next_match(&search));)
        if (!function->privacy)
            return false;
    return true;
}
