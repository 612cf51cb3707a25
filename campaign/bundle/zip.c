#include "campaign/bundle/zip.h"

#include <string.h>
#include <zlib.h>

enum {
    MOST_BYTES = 1 << 30,
    FORMAT = 10,
    FIRST_DAY = 0x21, // 1 January 1980.
};

static void put(struct buffer *out, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buffer_append(out, &(uint8_t){(uint8_t)(number >> 8 * i)}, 1);
}

// What a file's header and its row in the index have in common.
static void describe(struct buffer *out, const char *name, const struct buffer *contents)
{
    put(out, FORMAT, 2);
    put(out, 0, 6); // Flags, method and time.
    put(out, FIRST_DAY, 2);
    put(out, crc32_z(0, contents->data, contents->size), 4);
    put(out, contents->size, 4);
    put(out, contents->size, 4);
    put(out, strlen(name), 4); // With no extra field.
}

bool zip_add(struct zip *zip, const char *name, const struct buffer *contents)
{
    if (zip->count == UINT16_MAX - 1 || zip->bytes.size + contents->size > MOST_BYTES)
        return false;
    zip->count++;
    buffer_append(&zip->index, "PK\1\2", 4);
    put(&zip->index, FORMAT, 2);
    describe(&zip->index, name, contents);
    put(&zip->index, 0, 6); // No comment, on the first disk, not text,
    put(&zip->index, 0, 4); // and with no attributes.
    put(&zip->index, zip->bytes.size, 4);
    buffer_append(&zip->index, name, strlen(name));
    buffer_append(&zip->bytes, "PK\3\4", 4);
    describe(&zip->bytes, name, contents);
    buffer_append(&zip->bytes, name, strlen(name));
    buffer_append(&zip->bytes, contents->data, contents->size);
    return true;
}

void zip_finish(struct zip *zip)
{
    size_t start = zip->bytes.size;
    buffer_append(&zip->bytes, buffer_text(&zip->index), zip->index.size);
    buffer_append(&zip->bytes, "PK\5\6", 4);
    put(&zip->bytes, 0, 4); // One disk.
    put(&zip->bytes, zip->count, 2);
    put(&zip->bytes, zip->count, 2);
    put(&zip->bytes, zip->index.size, 4);
    put(&zip->bytes, start, 4);
    put(&zip->bytes, 0, 2); // No comment.
    buffer_free(&zip->index);
}
