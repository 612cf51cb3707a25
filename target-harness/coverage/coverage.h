// The layout of the coverage map: the harness's marks, then a share for each context.
#ifndef HARNESS_COVERAGE_COVERAGE_H
#define HARNESS_COVERAGE_COVERAGE_H

#include "protocol/shared.h"

struct coverage {
    uint8_t *map;
    uint32_t size;
    uint32_t edges;
    uint32_t first_edge;
    uint32_t contexts;
    uint32_t context_size; // 0 when the instrumentation spreads itself over the whole map.
    uint32_t batch_map_size;
    uint8_t *tracked, *untracked; // The maps of a program in a batch; else NULL.
};

extern struct coverage coverage;

// The most entries that one context can have.
uint32_t coverage_room(void);
// Lays the map out for so many edges, or with 0 gives all of it to the instrumentation.
void coverage_plan(uint32_t edges);
void coverage_describe(struct shared *shared);

// Clears the map, leaving the marks that every input has.
void coverage_clear(void);

// Makes every hit count 1.
void coverage_flatten(void);

static inline void coverage_mark(uint32_t mark)
{
    coverage.map[mark] = 1;
}

// Where a call counts its edges: for a tracked one, in its function's context. NULL for nowhere.
static inline uint8_t *coverage_counts(uint32_t function, bool tracked)
{
    if (!tracked || coverage.tracked)
        return tracked ? coverage.tracked : coverage.untracked;
    if (!coverage.edges)
        return coverage.map;
    return coverage.map + coverage.first_edge +
           (size_t)(function % coverage.contexts) * coverage.context_size;
}

#endif
