// Arena arrays that are kept in the order of their functions' ids, so that one that was patched is
// the same as one that was made anew. Each entry starts with a pointer to its function.
#ifndef PROG_RULES_ROLL_H
#define PROG_RULES_ROLL_H

#include "api/api.h"

// Makes room for one more entry in any arena array that may also shrink.
void *roll_grow(struct arena *arena, void *items, uint32_t count, uint32_t *room, size_t size)
    __attribute__((returns_nonnull));
// Opens a gap after the entries of `function` and of those before it, and gives its index.
uint32_t roll_open(void *items, uint32_t count, size_t size, const struct function *function);
// Removes a function's entries, and gives the new count.
uint32_t roll_strike(void *items, uint32_t count, size_t size, const struct function *function);

#define ROLL_ENTRY_SIZE(items) sizeof(__typeof__(*(items)))

#define ROLL_ENTER(arena, items, count, room, function, entry)                                     \
    do {                                                                                           \
        (items) = roll_grow((arena), (void *)(items), (count), &(room), ROLL_ENTRY_SIZE(items));   \
        (items)[roll_open((void *)(items), (count), ROLL_ENTRY_SIZE(items), (function))] =         \
            (entry);                                                                               \
        (count)++;                                                                                 \
    } while (0)

#define ROLL_STRIKE(items, count, function)                                                        \
    ((count) = roll_strike((void *)(items), (count), ROLL_ENTRY_SIZE(items), (function)))

#endif
