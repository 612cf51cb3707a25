#include "afl-mutator/mutations/havoc.h"

#include "afl-mutator/mutations/tokens.h"
#include "prog/generate/invent.h"

#include <string.h>

static uint32_t any_offset(struct havoc *havoc)
{
    return rng_below(havoc->rng, havoc->size);
}

// From 1 to `most`, and mostly short.
static uint32_t block_size(struct havoc *havoc, uint32_t most)
{
    uint32_t size = rng_scaled(havoc->rng, rng_percent(havoc->rng, 85) ? 4 : 11);
    return 1 + size % most;
}

static uint8_t any_byte(struct havoc *havoc)
{
    static const char marks[] = " \t\n\"'\\/,.:;=-+*()[]{}<>0123456789";
    if (!havoc->is_text || rng_percent(havoc->rng, 15))
        return (uint8_t)rng_next(havoc->rng);
    if (rng_percent(havoc->rng, 50))
        return (uint8_t)marks[rng_below(havoc->rng, sizeof marks - 1)];
    return (uint8_t)(' ' + rng_below(havoc->rng, 95));
}

// Opens a gap of up to `*size` bytes, often at the end, and gives it.
static uint8_t *open_gap(struct havoc *havoc, uint32_t *size)
{
    uint32_t offset =
        rng_percent(havoc->rng, 20) ? havoc->size : rng_below(havoc->rng, havoc->size + 1);
    *size = MIN_OF(*size, havoc->capacity - havoc->size);
    memmove(havoc->data + offset + *size, havoc->data + offset, havoc->size - offset);
    havoc->size += *size;
    return havoc->data + offset;
}

// Inserts bytes from elsewhere, or writes them over what is there.
static void paste(struct havoc *havoc, const void *bytes, uint32_t size)
{
    uint8_t *place = size <= havoc->size && rng_percent(havoc->rng, 40)
                         ? havoc->data + rng_below(havoc->rng, havoc->size - size + 1)
                         : open_gap(havoc, &size);
    memcpy(place, bytes, size);
}

static void flip_bit(struct havoc *havoc)
{
    havoc->data[any_offset(havoc)] ^= (uint8_t)(1U << rng_below(havoc->rng, 8));
}

static void set_byte(struct havoc *havoc)
{
    havoc->data[any_offset(havoc)] = any_byte(havoc);
}

// Treats 1, 2 or 4 bytes as a number in either byte order, and nudges or replaces it.
static void change_number(struct havoc *havoc)
{
    struct rng *rng = havoc->rng;
    uint32_t width = 1U << rng_below(rng, 3);
    width = width > havoc->size ? 1 : width;
    uint8_t *bytes = havoc->data + rng_below(rng, havoc->size - width + 1);
    uint32_t flip = rng_percent(rng, 50) ? width - 1 : 0;
    uint64_t number = 0;
    for (uint32_t i = 0; i < width; i++)
        number |= (uint64_t)bytes[i ^ flip] << (8 * i);
    uint32_t dice = rng_below(rng, 10);
    if (dice < 5)
        number += rng_below(rng, 33) - UINT64_C(16);
    else if (dice < 7)
        number = invent_boundary(rng, width * 8);
    else if (dice < 9 || !havoc->api->constant_count)
        number = rng_scaled(rng, 6);
    else
        number = (uint64_t)havoc->api->constants[rng_below(rng, havoc->api->constant_count)].value;
    for (uint32_t i = 0; i < width; i++)
        bytes[i ^ flip] = (uint8_t)(number >> (8 * i));
}

static void delete_block(struct havoc *havoc)
{
    uint32_t size = block_size(havoc, havoc->size);
    uint32_t offset = rng_below(havoc->rng, havoc->size - size + 1);
    memmove(havoc->data + offset, havoc->data + offset + size, havoc->size - offset - size);
    havoc->size -= size;
}

static void copy_block(struct havoc *havoc)
{
    uint8_t block[1024];
    uint32_t size = block_size(havoc, MIN_OF(havoc->size, sizeof block));
    memcpy(block, havoc->data + rng_below(havoc->rng, havoc->size - size + 1), size);
    paste(havoc, block, size);
}

static void insert_bytes(struct havoc *havoc)
{
    uint32_t size = rng_percent(havoc->rng, 60) ? 1 : block_size(havoc, 64);
    uint8_t *gap = open_gap(havoc, &size);
    for (uint32_t i = 0; i < size; i++)
        gap[i] = any_byte(havoc);
}

static void insert_run(struct havoc *havoc)
{
    uint8_t byte = havoc->size && rng_percent(havoc->rng, 50) ? havoc->data[any_offset(havoc)]
                                                              : any_byte(havoc);
    uint32_t size = block_size(havoc, 2048);
    uint8_t *gap = open_gap(havoc, &size);
    memset(gap, byte, size);
}

static void paste_word(struct havoc *havoc)
{
    struct word word = invent_word(havoc->rng, havoc->api);
    paste(havoc, word.bytes, word.size);
}

static void paste_other(struct havoc *havoc)
{
    if (!havoc->other_size)
        return;
    uint32_t size =
        rng_percent(havoc->rng, 30) ? havoc->other_size : block_size(havoc, havoc->other_size);
    paste(havoc, havoc->other + rng_below(havoc->rng, havoc->other_size - size + 1), size);
}

void havoc_run(struct havoc *havoc)
{
    // Those that work on empty data come first.
    static void (*const edits[])(struct havoc *) = {
        insert_bytes, insert_bytes, insert_run, paste_word, paste_other,   flip_bit,
        flip_bit,     set_byte,     set_byte,   set_byte,   change_number, change_number,
        delete_block, delete_block, copy_block, copy_block,
    };
    enum {
        FOR_EMPTY = 5
    };
    if (havoc->is_text && rng_percent(havoc->rng, 55)) {
        do
            tokens_edit(havoc);
        while (rng_percent(havoc->rng, 30));
        return;
    }
    // A short text is ruined by many edits; a long one is hardly touched by one.
    unsigned most_bits = havoc->size < 16 ? 2 : havoc->size < 256 ? 3 : 4;
    for (uint32_t left = 1 + rng_scaled(havoc->rng, most_bits) / 2; left > 0; left--)
        edits[rng_below(havoc->rng, havoc->size ? COUNT_OF(edits) : FOR_EMPTY)](havoc);
}
