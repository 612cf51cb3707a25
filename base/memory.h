// Allocation that cannot fail, and arenas for data that is dropped all at once.
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))

// These end the process with status 2 when memory runs out. New memory is zeroed, except what
// memory_resize adds.
void *memory_alloc(size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t size) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

// A zeroed arena is empty and ready for use.
struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t left;
};

// Zeroed memory that lasts until the arena is cleared.
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t size)
    __attribute__((returns_nonnull));
char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
char *arena_format_list(struct arena *arena, const char *format, va_list args)
    __attribute__((format(printf, 2, 0), returns_nonnull));
// Makes room for one more item in an array that has `count` and was only ever grown by this call.
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));
// Drops everything but keeps one chunk, so that refilling the arena allocates nothing.
void arena_clear(struct arena *arena);
void arena_free(struct arena *arena);

// Appends `item` to the arena array `items` of `count` entries.
#define ARENA_PUSH(arena, items, count, item)                                                      \
    do {                                                                                           \
        (items) = arena_grow((arena), (void *)(items), (count), sizeof(__typeof__(*(items))));     \
        (items)[count] = (item);                                                                   \
        (count)++;                                                                                 \
    } while (0)

#endif
