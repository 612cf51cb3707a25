// A map from 64-bit hashes to pointers. A zeroed table is empty and ready for use.
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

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
void table_free(struct table *table);

#endif
