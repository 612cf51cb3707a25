// What e9patch makes a library call at each basic block.
// This is loaded without relocation or a C library, and may touch only the general registers.
#include "protocol/tracer.h"

#define PROBE __attribute__((visibility("default")))
#define TRACER ((struct tracer *)TRACER_PLACE)

PROBE void probe_block(uint64_t offset, uint64_t library);

void probe_block(uint64_t offset, uint64_t library)
{
    uint8_t *counts = (uint8_t *)TRACER->counts;
    if (counts)
        tracer_count(TRACER, counts, tracer_block(library << 32 | offset));
}
