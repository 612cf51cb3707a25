// Many programs in one request to a harness, each with a map of its own. A round trip takes several
// times as long as a small program.
#ifndef PROTOCOL_BATCH_H
#define PROTOCOL_BATCH_H

#include "protocol/wire.h"

enum {
    BATCH_PROGRAMS = 64,
    BATCH_MAP_BYTES = 512 << 10,
    BATCH_LINE = 64, // A map's size is a multiple of this.
};

// What a tracked call gave. Each is in another of AFL++'s classes of hit counts.
enum result_class {
    RESULT_NONE,  // It did not return.
    RESULT_USUAL, // 0, a pointer, or anything that is no scalar.
    RESULT_ONE,   // Or a null pointer.
    RESULT_MORE,
    RESULT_NEGATIVE, // Or an exception.
    RESULT_CLASSES,
};

struct batch_item {
    uint32_t offset, size; // Of its program.
    // Written by the harness:
    uint8_t outcome;
    uint8_t result;     // An `enum result_class`.
    uint8_t has_looped; // Over a tracked call, so that its hit counts say little.
    uint64_t allocated;
    uint64_t nanoseconds;
};

// The harness runs the programs from `next` on, and stops after one that faults, or once they have
// taken some milliseconds. It clears no map: the reader does, as it has them in its cache.
struct shared_batch {
    uint32_t count, next;
    uint32_t is_costly; // Its programs begin alike, and take long enough for that to be replayed.
    struct batch_item items[BATCH_PROGRAMS];
    uint8_t programs[LIMIT_FILE_SIZE];
    // Two for each program: that of its tracked calls, and that of the others. Neither has
    // contexts.
    _Alignas(BATCH_LINE) uint8_t maps[BATCH_MAP_BYTES];
};

static inline uint32_t batch_capacity(uint32_t map_size)
{
    uint32_t fitting = BATCH_MAP_BYTES / 2 / map_size;
    return fitting < BATCH_PROGRAMS ? fitting : BATCH_PROGRAMS;
}

static inline uint8_t *batch_map(struct shared_batch *batch, uint32_t map_size, uint32_t item,
                                 bool tracked)
{
    return batch->maps + (size_t)(2 * item + !tracked) * map_size;
}

#endif
