// The segment that is added to a library, as it is written.
#ifndef GEN_X86_SEGMENT_H
#define GEN_X86_SEGMENT_H

#include "base/buffer.h"

#include <string.h>

struct segment {
    struct buffer bytes;
    uint32_t start; // From the library's base, as all addresses are.
};

#define SEGMENT_PUT(segment, ...)                                                                  \
    buffer_append(&(segment)->bytes, (const uint8_t[]){__VA_ARGS__},                               \
                  sizeof(const uint8_t[]){__VA_ARGS__})

static inline uint32_t segment_here(const struct segment *segment)
{
    return segment->start + (uint32_t)segment->bytes.size;
}

static inline void segment_put_word(struct segment *segment, uint32_t word)
{
    buffer_append(&segment->bytes, &word, sizeof word);
}

static inline void segment_set_word(struct segment *segment, uint32_t address, uint32_t word)
{
    memcpy(segment->bytes.data + (address - segment->start), &word, sizeof word);
}

static inline void segment_align(struct segment *segment, uint32_t size, uint8_t filler)
{
    while (segment_here(segment) % size)
        SEGMENT_PUT(segment, filler);
}

#endif
