#include "base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_SIZE = 32 << 10,
    FIRST_CAPACITY = 4,
};

struct arena_chunk {
    struct arena_chunk *older;
    size_t size;
    alignas(max_align_t) char data[];
};

static void *checked(void *block)
{
    if (!block) {
        fputs("callfuzz: out of memory; free some, or raise the process's limit\n", stderr);
        exit(2);
    }
    return block;
}

void *memory_alloc(size_t size)
{
    return checked(calloc(1, size ? size : 1));
}

void *memory_resize(void *block, size_t size)
{
    return checked(realloc(block, size ? size : 1));
}

static char *format_new(const char *format, va_list args)
{
    char *text = NULL;
    return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *memory_format(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_new(format, args);
    va_end(args);
    return text;
}

static void *take(struct arena *arena, size_t size)
{
    size = (MAX_OF(size, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size > arena->left) {
        size_t room = MAX_OF(size, CHUNK_SIZE);
        struct arena_chunk *chunk = memory_resize(NULL, sizeof *chunk + room);
        chunk->older = arena->chunks;
        chunk->size = room;
        *arena = (struct arena){chunk, chunk->data, room};
    }
    void *block = arena->next;
    arena->next += size;
    arena->left -= size;
    return block;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(take(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = take(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_format_list(struct arena *arena, const char *format, va_list args)
{
    char *text = format_new(format, args);
    char *copy = arena_copy(arena, text, strlen(text) + 1);
    free(text);
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_format_list(arena, format, args);
    va_end(args);
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    // Capacities are powers of two, so the count alone says when the array is full.
    if (items && (count < FIRST_CAPACITY || (count & (count - 1))))
        return items;
    void *larger = arena_alloc(arena, MAX_OF(count * 2, FIRST_CAPACITY) * item_size);
    return items ? memcpy(larger, items, count * item_size) : larger;
}

void arena_clear(struct arena *arena)
{
    struct arena_chunk *chunk = arena->chunks;
    if (!chunk)
        return;
    while (chunk->older) {
        struct arena_chunk *older = chunk->older;
        free(chunk);
        chunk = older;
    }
    *arena = (struct arena){chunk, chunk->data, chunk->size};
}

void arena_free(struct arena *arena)
{
    arena_clear(arena);
    free(arena->chunks);
    *arena = (struct arena){0};
}
