// Effective arguments (Hopper, 3.4.2): values and objects that led to new coverage, kept with the
// statements that made them so that other programs can use them.
#ifndef PROG_GENERATE_POOL_H
#define PROG_GENERATE_POOL_H

#include "base/rng.h"
#include "prog/prog.h"
#include "prog/rules/rules.h"

// Starts as `{.scratch = {.api = api}}`. Its size is bounded for each key.
struct pool {
    struct table shelves;
    struct shelf *newest;
    const struct rules *rules; // If set, nothing is recalled that calls a function which they shun.
    struct prog scratch;
    struct buffer encoded;
};

void pool_free(struct pool *pool);

// Handles are shared by all functions that take their sort; other values belong to one argument.
uint64_t pool_key_of_sort(const struct sort *sort);
uint64_t pool_key_of_argument(const struct function *function, uint32_t argument);

// Keeps `stmt` and its history before index `end`, unless the pool has the same already.
void pool_keep(struct pool *pool, uint64_t key, struct rng *rng, struct prog *prog,
               struct stmt *stmt, uint32_t end);
// Keeps all of a program, for its statement `stmt`.
void pool_keep_whole(struct pool *pool, uint64_t key, struct rng *rng, const struct prog *prog,
                     const struct stmt *stmt);
bool pool_has(const struct pool *pool, uint64_t key);
// Inserts something that was kept, and gives the statement that it was kept for; else NULL.
struct stmt *pool_recall(struct pool *pool, uint64_t key, struct rng *rng, struct prog *prog,
                         uint32_t *at);

// Keeps together those arguments of a call that owe nothing to another call, since values that are
// right alone may be wrong side by side. Lifetimes must be known up to the call.
void pool_keep_call(struct pool *pool, struct rng *rng, struct prog *prog, struct stmt *call);
// Inserts such arguments, and sets `operands` to them, or to NULL for the others. False if it has
// none.
bool pool_recall_call(struct pool *pool, const struct function *function, struct rng *rng,
                      struct prog *prog, uint32_t *at, struct stmt **operands);

#endif
