#include "tests/unit/support/mangle.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

struct span {
    size_t start, size;
};

static bool in_line(uint8_t byte)
{
    return byte != '\n';
}

static bool in_word(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte == '-';
}

static bool in_string(uint8_t byte)
{
    return byte != '"' && byte != '\n';
}

static bool in_number(uint8_t byte)
{
    return isdigit(byte);
}

// The first run of such bytes at or after a random place.
static struct span pick(const struct buffer *file, bool (*belongs)(uint8_t), struct rng *rng)
{
    size_t start = rng_below(rng, (uint32_t)file->size);
    while (start < file->size && !belongs(file->data[start]))
        start++;
    size_t end = start;
    while (start > 0 && belongs(file->data[start - 1]))
        start--;
    while (end < file->size && belongs(file->data[end]))
        end++;
    return (struct span){start, end - start};
}

static void replace(struct buffer *file, struct span span, const void *bytes, size_t size)
{
    size_t end = span.start + span.size;
    buffer_reserve(file, size);
    memmove(file->data + span.start + size, file->data + end, file->size - end);
    if (size)
        memcpy(file->data + span.start, bytes, size);
    file->size += size - span.size;
}

static void borrow(struct buffer *file, const struct buffer *other, struct rng *rng)
{
    static bool (*const kinds[])(uint8_t) = {in_line, in_word, in_string, in_number};
    bool (*belongs)(uint8_t) = kinds[rng_below(rng, COUNT_OF(kinds))];
    struct span from = pick(other, belongs, rng);
    if (from.size)
        replace(file, pick(file, belongs, rng), other->data + from.start, from.size);
}

static void put_edge(struct buffer *file, struct rng *rng)
{
    static const char *const edges[] = {"0",
                                        "1",
                                        "-1",
                                        "3",
                                        "8",
                                        "33",
                                        "64",
                                        "129",
                                        "4097",
                                        "65536",
                                        "16777217",
                                        "2147483648",
                                        "4294967295",
                                        "9223372036854775807",
                                        "-9223372036854775808",
                                        "18446744073709551616"};
    const char *edge = edges[rng_below(rng, COUNT_OF(edges))];
    replace(file, pick(file, in_number, rng), edge, strlen(edge));
}

static void change_byte(struct buffer *file, struct rng *rng)
{
    size_t at = rng_below(rng, (uint32_t)file->size);
    uint8_t byte = (uint8_t)rng_scaled(rng, 8);
    bool replaces = at < file->size && rng_percent(rng, 80);
    replace(file, (struct span){at, replaces}, &byte, rng_percent(rng, 90));
}

void mangle(struct buffer *file, const struct buffer *other, struct rng *rng)
{
    uint32_t choice = rng_below(rng, 100);
    if (choice < 45)
        borrow(file, other, rng);
    else if (choice < 65)
        put_edge(file, rng);
    else if (choice < 75)
        replace(file, pick(file, in_line, rng), NULL, 0);
    else if (choice < 98)
        change_byte(file, rng);
    else
        file->size = rng_below(rng, (uint32_t)file->size);
}
