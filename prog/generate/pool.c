// Entries are kept encoded, which takes a hundredth of the memory.
#include "prog/generate/pool.h"

#include "base/hash.h"
#include "prog/binary.h"
#include "prog/body.h"
#include "prog/prune.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHELF_SIZE = 48,
    // The first few are the plainest, and are never replaced.
    KEPT_FOR_GOOD = 6,
    MOST_STATEMENTS = 100,
    MOST_BYTES = 16 << 10,
};

struct entry {
    uint8_t *program;
    size_t size;
    uint64_t hash;
    uint32_t index; // Of the statement that it is for.
};

struct shelf {
    struct shelf *older;
    struct entry *entries;
    uint32_t count;
};

void pool_free(struct pool *pool)
{
    while (pool->newest) {
        struct shelf *shelf = pool->newest;
        pool->newest = shelf->older;
        for (uint32_t i = 0; i < shelf->count; i++)
            free(shelf->entries[i].program);
        free(shelf->entries);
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

// There is a shelf for every argument, and most never fill.
static struct entry *make_room(struct shelf *shelf, struct rng *rng)
{
    if (shelf->count == SHELF_SIZE)
        return &shelf->entries[KEPT_FOR_GOOD + rng_below(rng, SHELF_SIZE - KEPT_FOR_GOOD)];
    shelf->entries = memory_resize(shelf->entries, (shelf->count + 1) * sizeof *shelf->entries);
    shelf->entries[shelf->count] = (struct entry){0};
    return &shelf->entries[shelf->count++];
}

// Keeps the scratch program, for its statement `index`.
static void store(struct pool *pool, uint64_t key, struct rng *rng, uint32_t index)
{
    if (pool->scratch.count > MOST_STATEMENTS ||
        !binary_encode(&pool->scratch, &pool->encoded, NULL) || pool->encoded.size > MOST_BYTES)
        return;
    uint64_t hash = hash_bytes(pool->encoded.data, pool->encoded.size, index);
    struct shelf *shelf = shelf_for(pool, key);
    for (uint32_t i = 0; i < shelf->count; i++)
        if (shelf->entries[i].hash == hash)
            return;
    struct entry *entry = make_room(shelf, rng);
    entry->size = pool->encoded.size;
    entry->program =
        memcpy(memory_resize(entry->program, entry->size), pool->encoded.data, entry->size);
    entry->hash = hash;
    entry->index = index;
}

void pool_keep(struct pool *pool, uint64_t key, struct rng *rng, struct prog *prog,
               struct stmt *stmt, uint32_t end)
{
    uint32_t at = 0;
    prog_clear(&pool->scratch);
    store(pool, key, rng, prune_copy_history(&pool->scratch, &at, prog, stmt, end)->index);
}

void pool_keep_whole(struct pool *pool, uint64_t key, struct rng *rng, const struct prog *prog,
                     const struct stmt *stmt)
{
    prog_copy(&pool->scratch, prog);
    store(pool, key, rng, stmt->index);
}

bool pool_has(const struct pool *pool, uint64_t key)
{
    return table_get(&pool->shelves, key);
}

// Makes some entry the scratch program, and gives the statement that it is for; else NULL.
static struct stmt *draw(struct pool *pool, uint64_t key, struct rng *rng)
{
    const struct shelf *shelf = table_get(&pool->shelves, key);
    const struct entry *entry = shelf ? &shelf->entries[rng_below(rng, shelf->count)] : NULL;
    return entry && binary_decode(&pool->scratch, entry->program, entry->size, NULL)
               ? pool->scratch.stmts[entry->index]
               : NULL;
}

struct stmt *pool_recall(struct pool *pool, uint64_t key, struct rng *rng, struct prog *prog,
                         uint32_t *at)
{
    const struct stmt *kept = draw(pool, key, rng);
    if (!kept || (body_find(&pool->scratch) && body_find(prog)))
        return NULL;
    for (uint32_t i = 0; pool->rules && i < pool->scratch.count; i++)
        if (pool->scratch.stmts[i]->function &&
            rules_of(pool->rules, pool->scratch.stmts[i]->function)->weight < USUAL_WEIGHT)
            return NULL;
    for (uint32_t i = 0; i < pool->scratch.count; i++)
        prog_insert_copy(prog, at, pool->scratch.stmts[i]);
    return kept->link;
}

static uint64_t key_of_arguments(const struct function *function)
{
    return pool_key_of_argument(function, LIMIT_ARGUMENTS + 1);
}

static void check_plain(struct stmt **reference, void *context)
{
    struct stmt *stmt = *reference;
    bool *is_plain = context;
    *is_plain &= stmt->kind != STMT_CALL && !stmt->life.maker && !stmt->life.last_use;
    if (*is_plain)
        stmt_visit(stmt, check_plain, is_plain);
}

struct copier {
    struct prog *prog;
    uint32_t *at;
};

// Copies a statement after all that it needs, unless it has a `link` already.
static void copy_deeply(struct stmt **reference, void *context)
{
    const struct copier *copier = context;
    if ((*reference)->link)
        return;
    stmt_visit(*reference, copy_deeply, context);
    prog_insert_copy(copier->prog, copier->at, *reference);
}

// An argument that is left out is kept as a blank from malloc, which no other is.
static bool is_left_out(const struct stmt *operand)
{
    return operand->kind == STMT_LOAD && operand->flags == STMT_HEAP;
}

void pool_keep_call(struct pool *pool, struct rng *rng, struct prog *prog, struct stmt *call)
{
    uint32_t at = 0, plain = 0;
    struct stmt *operands[LIMIT_ARGUMENTS];
    prog_clear(&pool->scratch);
    for (uint32_t i = 0; i < prog->count; i++)
        prog->stmts[i]->link = NULL;
    for (uint32_t i = 0; i < call->operand_count; i++) {
        bool is_plain = true;
        check_plain(&call->operands[i], &is_plain);
        plain += is_plain;
        if (is_plain)
            copy_deeply(&call->operands[i], &(struct copier){&pool->scratch, &at});
        operands[i] = is_plain
                          ? call->operands[i]->link
                          : prog_insert_load(&pool->scratch, &at, call->function->params[i].type);
        operands[i]->flags |= is_plain ? 0 : STMT_HEAP;
    }
    const struct stmt *copy = prog_insert_call(&pool->scratch, &at, call->function, operands);
    if (plain)
        store(pool, key_of_arguments(call->function), rng, copy->index);
}

bool pool_recall_call(struct pool *pool, const struct function *function, struct rng *rng,
                      struct prog *prog, uint32_t *at, struct stmt **operands)
{
    struct stmt *call = draw(pool, key_of_arguments(function), rng);
    for (uint32_t i = 0; call && i < call->operand_count; i++) {
        if (!is_left_out(call->operands[i]))
            copy_deeply(&call->operands[i], &(struct copier){prog, at});
        operands[i] = call->operands[i]->link;
    }
    return call;
}
