#include "base/buffer.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint8_t *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (!buffer->data || buffer->capacity - buffer->size <= size) {
        buffer->capacity = MAX_OF(buffer->capacity * 2, buffer->size + size + 64);
        buffer->data = memory_resize(buffer->data, buffer->capacity);
    }
    return buffer->data + buffer->size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    uint8_t *end = buffer_reserve(buffer, size);
    if (size)
        memcpy(end, data, size);
    buffer->size += size;
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (size <= 0)
        return;
    va_start(args, format);
    vsnprintf((char *)buffer_reserve(buffer, (size_t)size), (size_t)size + 1, format, args);
    va_end(args);
    buffer->size += (size_t)size;
}

void buffer_quote(struct buffer *buffer, const void *data, size_t size)
{
    static const char special[] = "\n\r\t\"\\";
    static const char letters[] = "nrt\"\\";
    const uint8_t *bytes = data;
    buffer_append(buffer, "\"", 1);
    for (size_t i = 0; i < size; i++) {
        const char *found = bytes[i] ? strchr(special, bytes[i]) : NULL;
        if (found)
            buffer_format(buffer, "\\%c", letters[found - special]);
        else if (bytes[i] == '?' && i > 0 && bytes[i - 1] == '?')
            buffer_format(buffer, "\\?"); // Two in a row could start a trigraph.
        else if (bytes[i] >= ' ' && bytes[i] <= '~')
            buffer_append(buffer, &bytes[i], 1);
        else // Octal escapes end after three digits; a hexadecimal one would swallow what follows.
            buffer_format(buffer, "\\%03o", bytes[i]);
    }
    buffer_append(buffer, "\"", 1);
}

char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 0) = 0;
    return (char *)buffer->data;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

char *buffer_finish(struct buffer *buffer, struct arena *arena)
{
    char *text = arena_format(arena, "%s", buffer_text(buffer));
    buffer_free(buffer);
    return text;
}
