// A map from 64-bit hashes to pointers. A zeroed table is empty and ready for use.
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/memory.h"

#include <stddef.h>
#include <stdint.h>

struct table {
    struct table_entry *entries;
    size_t capacity;
    size_t count;
};

// NULL when the key is absent.
void *table_get(const struct table *table, uint64_t key);
// `value` must not be NULL.
void table_put(struct table *table, uint64_t key, void *value);
// The value of a key, which is first given `size` zeroed bytes of the arena if it has none.
void *table_obtain(struct table *table, uint64_t key, struct arena *arena, size_t size);
void table_free(struct table *table);

#endif
