// Entries are kept encoded, which takes a hundredth of the memory.
#include "prog/pool.h"

#include "base/hash.h"
#include "prog/binary.h"
#include "prog/prune.h"

#include <stdlib.h>

enum {
    SHELF_SIZE = 48,
    // The first few are the plainest, and are never replaced.
    KEPT_FOR_GOOD = 6,
    MOST_STATEMENTS = 100,
    MOST_BYTES = 16 << 10,
};

struct entry {
    struct buffer program;
    uint64_t hash;
    uint32_t index; // Of the statement that it is for.
};

struct shelf {
    struct shelf *older;
    struct entry entries[SHELF_SIZE];
    uint32_t count;
};

void pool_free(struct pool *pool)
{
    while (pool->newest) {
        struct shelf *shelf = pool->newest;
        pool->newest = shelf->older;
        for (uint32_t i = 0; i < shelf->count; i++)
            buffer_free(&shelf->entries[i].program);
        free(shelf);
    }
    table_free(&pool->shelves);
    prog_free(&pool->scratch);
    buffer_free(&pool->encoded);
}

uint64_t pool_key_of_sort(const struct sort *sort)
{
    return hash_text(sort->name, 0);
}

uint64_t pool_key_of_argument(const struct function *function, uint32_t argument)
{
    return function->hash << 8 | argument;
}

static struct shelf *shelf_for(struct pool *pool, uint64_t key)
{
    struct shelf *shelf = table_get(&pool->shelves, key);
    if (!shelf) {
        shelf = memory_alloc(sizeof *shelf);
        shelf->older = pool->newest;
        table_put(&pool->shelves, key, pool->newest = shelf);
    }
    return shelf;
}

void pool_keep(struct pool *pool, uint64_t key, struct rng *rng, struct prog *prog,
               struct stmt *stmt, uint32_t end)
{
    uint32_t at = 0;
    prog_clear(&pool->scratch);
    uint32_t index = prune_copy_history(&pool->scratch, &at, prog, stmt, end)->index;
    if (at > MOST_STATEMENTS || !binary_encode(&pool->scratch, &pool->encoded, NULL) ||
        pool->encoded.size > MOST_BYTES)
        return;
    uint64_t hash = hash_bytes(pool->encoded.data, pool->encoded.size, index);
    struct shelf *shelf = shelf_for(pool, key);
    for (uint32_t i = 0; i < shelf->count; i++)
        if (shelf->entries[i].hash == hash)
            return;
    uint32_t place = shelf->count < SHELF_SIZE
                         ? shelf->count++
                         : KEPT_FOR_GOOD + rng_below(rng, SHELF_SIZE - KEPT_FOR_GOOD);
    struct entry *entry = &shelf->entries[place];
    buffer_free(&entry->program);
    buffer_append(&entry->program, pool->encoded.data, pool->encoded.size);
    entry->hash = hash;
    entry->index = index;
}

struct stmt *pool_recall(struct pool *pool, uint64_t key, struct rng *rng, struct prog *prog,
                         uint32_t *at)
{
    const struct shelf *shelf = table_get(&pool->shelves, key);
    if (!shelf)
        return NULL;
    const struct entry *entry = &shelf->entries[rng_below(rng, shelf->count)];
    if (!binary_decode(&pool->scratch, entry->program.data, entry->program.size, NULL))
        return NULL;
    for (uint32_t i = 0; pool->rules && i < pool->scratch.count; i++)
        if (pool->scratch.stmts[i]->function &&
            rules_of(pool->rules, pool->scratch.stmts[i]->function)->weight < USUAL_WEIGHT)
            return NULL;
    for (uint32_t i = 0; i < pool->scratch.count; i++)
        prog_insert_copy(prog, at, pool->scratch.stmts[i]);
    return pool->scratch.stmts[entry->index]->link;
}
