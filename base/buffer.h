// A growing run of bytes. A zeroed buffer is empty and ready for use.
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/memory.h"

#include <stddef.h>
#include <stdint.h>

struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

// Makes room for `size` more bytes and a terminator, and returns where they would go.
uint8_t *buffer_reserve(struct buffer *buffer, size_t size) __attribute__((returns_nonnull));
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
// Appends bytes as a C string literal made of printable ASCII only.
void buffer_quote(struct buffer *buffer, const void *data, size_t size);
// The contents as a terminated string, valid until the buffer next changes.
char *buffer_text(struct buffer *buffer) __attribute__((returns_nonnull));
void buffer_free(struct buffer *buffer);
// Frees it, and gives its text in the arena.
char *buffer_finish(struct buffer *buffer, struct arena *arena);

#endif
