// What a program's tracked calls compared, as the harness and the tracers log it for the mutator.
#ifndef PROTOCOL_COMPARISONS_H
#define PROTOCOL_COMPARISONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    COMPARISONS = 2048,
    COMPARISON_BYTES = 32,
    COMPARISON_SITES = 4096,
    COMPARISONS_A_SITE = 24, // So that one loop cannot fill the log.
};

enum comparison_kind {
    COMPARED_NUMBERS,       // Two integers of `sizes[0]` bytes, the low byte first.
    COMPARED_WITH_CONSTANT, // The same, and the first is a constant of the code.
    COMPARED_CONSTANT,      // Only such a constant is known.
    COMPARED_BYTES,         // Strings without their terminators, or memory.
};

struct comparison {
    uint8_t kind;
    uint8_t sizes[2];
    uint32_t site; // A hash of it.
    union {
        uint8_t bytes[2][COMPARISON_BYTES];
        uint64_t words[2][COMPARISON_BYTES / sizeof(uint64_t)];
    };
};

struct comparisons {
    uint32_t count;
    uint8_t logged[COMPARISON_SITES]; // By the hash of a site.
    uint8_t seen[1 << 13];            // A bit for the hash of each pair of operands.
    struct comparison items[COMPARISONS];
};

static inline uint32_t comparisons_mix(uint64_t value)
{
    return (uint32_t)(value * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

// An entry to fill in, or NULL if these operands are there already or the site has had its share.
static inline struct comparison *comparisons_claim(struct comparisons *log, uint64_t site,
                                                   uint64_t operands)
{
    uint8_t *logged = &log->logged[comparisons_mix(site) % COMPARISON_SITES];
    uint32_t bit = comparisons_mix(operands) % (8 * sizeof log->seen), count = log->count;
    if (*logged >= COMPARISONS_A_SITE || count >= COMPARISONS || log->seen[bit / 8] >> bit % 8 & 1)
        return NULL;
    ++*logged;
    log->seen[bit / 8] |= (uint8_t)(1U << bit % 8);
    log->count = count + 1;
    log->items[count].site = comparisons_mix(site);
    return &log->items[count];
}

static inline void comparisons_add_numbers(struct comparisons *log, uint64_t site,
                                           enum comparison_kind kind, uint8_t size, uint64_t left,
                                           uint64_t right)
{
    struct comparison *entry =
        left != right ? comparisons_claim(log, site, left + comparisons_mix(right) * 31ULL) : NULL;
    if (!entry)
        return;
    entry->kind = kind;
    entry->sizes[0] = entry->sizes[1] = size;
    entry->words[0][0] = left;
    entry->words[1][0] = right;
}

#endif
