// Arena arrays that are kept in the order of their functions' ids, so that one that was patched is
// the same as one that was made anew. Each entry starts with a pointer to its function.
#ifndef PROG_RULES_ORDERED_H
#define PROG_RULES_ORDERED_H

#include "api/api.h"

// Makes room for one more entry in any arena array that may also shrink.
void *ordered_grow(struct arena *arena, void *items, uint32_t count, uint32_t *room, size_t size)
    __attribute__((returns_nonnull));
// Opens a gap after the entries of `function` and of those before it, and gives its index.
uint32_t ordered_open(void *items, uint32_t count, size_t size, const struct function *function);
// Removes a function's entries, and gives the new count.
uint32_t ordered_remove(void *items, uint32_t count, size_t size, const struct function *function);

#define ORDERED_ENTRY_SIZE(items) sizeof(__typeof__(*(items)))

#define ORDERED_INSERT(arena, items, count, room, function, entry)                                 \
    do {                                                                                           \
        (items) =                                                                                  \
            ordered_grow((arena), (void *)(items), (count), &(room), ORDERED_ENTRY_SIZE(items));   \
        (items)[ordered_open((void *)(items), (count), ORDERED_ENTRY_SIZE(items), (function))] =   \
            (entry);                                                                               \
        (count)++;                                                                                 \
    } while (0)

#define ORDERED_REMOVE(items, count, function)                                                     \
    ((count) = ordered_remove((void *)(items), (count), ORDERED_ENTRY_SIZE(items), (function)))

#endif
