// Generates the arrays of bytes and numbers that pointers point to.
#ifndef PROG_GENERATE_BUFFERS_H
#define PROG_GENERATE_BUFFERS_H

#include "base/rng.h"
#include "prog/prog.h"
#include "prog/rules/rules.h"

// Inserts a new array for a pointer to `void`, bytes or numbers. It is terminated unless `usage`
// (which may be NULL) says that its length is passed too.
struct stmt *buffers_insert(struct prog *prog, uint32_t *at, struct rng *rng,
                            const struct type *pointer, const struct usage *usage, bool tame);
// Inserts bytes that a file may hold.
struct stmt *buffers_insert_contents(struct prog *prog, uint32_t *at, struct rng *rng);
// Fills an array of bytes or numbers with up to `most` elements, and gives how many.
uint32_t buffers_fill(struct prog *prog, struct rng *rng, struct value *array, uint32_t most);

// What an array for this pointer is made of: bytes, if it points to void.
const struct type *buffers_element(const struct api *api, const struct type *pointer);
// Whether it is C's `char`, the only kind of byte that is taken for text without being told.
bool type_is_char(const struct type *type);

#endif
