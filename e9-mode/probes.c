// What e9patch makes a library call: at each basic block, and before each compare instruction.
// This is loaded without relocation or a C library, and may touch only the general registers.
#include "protocol/tracer.h"

#define PROBE __attribute__((visibility("default")))
#define TRACER ((struct tracer *)TRACER_PLACE)

PROBE void probe_block(uint64_t offset, uint64_t library);
PROBE void probe_compare(uint64_t offset, uint64_t left, uint64_t right, uint64_t size);

void probe_block(uint64_t offset, uint64_t library)
{
    uint8_t *counts = (uint8_t *)TRACER->counts;
    if (counts)
        tracer_count(TRACER, counts, tracer_block(library << 32 | offset));
}

void probe_compare(uint64_t offset, uint64_t left, uint64_t right, uint64_t size)
{
    struct comparisons *log = (struct comparisons *)TRACER->comparisons;
    if (log)
        comparisons_add_numbers(log, offset, COMPARED_NUMBERS, (uint8_t)size, left, right);
}
