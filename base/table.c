#include "base/table.h"

#include <stdlib.h>

struct table_entry {
    uint64_t key;
    void *value;
};

// The entry that holds `key`, or the free one where it belongs.
static struct table_entry *find(const struct table *table, uint64_t key)
{
    size_t mask = table->capacity - 1;
    size_t i = (size_t)((key * 0x9e3779b97f4a7c15U) >> 32) & mask;
    while (table->entries[i].value && table->entries[i].key != key)
        i = (i + 1) & mask;
    return &table->entries[i];
}

void *table_get(const struct table *table, uint64_t key)
{
    return table->count ? find(table, key)->value : NULL;
}

static void grow(struct table *table)
{
    struct table old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : 64;
    table->entries = memory_alloc(table->capacity * sizeof *table->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *find(table, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void table_put(struct table *table, uint64_t key, void *value)
{
    if (table->count * 2 >= table->capacity)
        grow(table);
    struct table_entry *entry = find(table, key);
    table->count += !entry->value;
    *entry = (struct table_entry){key, value};
}

void *table_obtain(struct table *table, uint64_t key, struct arena *arena, size_t size)
{
    void *value = table_get(table, key);
    if (!value)
        table_put(table, key, value = arena_alloc(arena, size));
    return value;
}

void table_free(struct table *table)
{
    free(table->entries);
    *table = (struct table){0};
}
