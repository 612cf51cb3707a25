#include "learn/edges.h"

#include <string.h>

uint32_t edges_next(const uint8_t *counts, uint32_t count, uint32_t first)
{
    static const uint8_t zeros[256];
    for (; first < count; first++) {
        while (first % sizeof zeros == 0 && count - first > sizeof zeros &&
               memcmp(counts + first, zeros, sizeof zeros) == 0)
            first += sizeof zeros;
        if (counts[first])
            break;
    }
    return first;
}

uint32_t edges_covered(const uint8_t *counts, uint32_t count)
{
    uint32_t covered = 0;
    for (uint32_t i = 0; (i = edges_next(counts, count, i)) < count; i++)
        covered++;
    return covered;
}
