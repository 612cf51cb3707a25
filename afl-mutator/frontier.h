// What all programs together have covered, and how one program's map stands to that. This runs for
// every program, so it works on sixteen counts at a time.
#ifndef AFL_MUTATOR_FRONTIER_H
#define AFL_MUTATOR_FRONTIER_H

#include "protocol/shared.h"

enum {
    FRONTIER_LINES = 1 << 17,
};

// A zeroed frontier is empty.
struct frontier {
    // For each edge, the top of the highest of AFL++'s classes of hit counts that it has had in a
    // tracked call. A lower count is not new, which keeps the queue short.
    _Alignas(max_align_t) uint8_t ceilings[SHARED_MAP_SIZE];
    // 255 for an edge that any call has run, and else 0.
    _Alignas(max_align_t) uint8_t known[SHARED_MAP_SIZE];
    // The least cost of a program whose tracked calls have run the edge.
    _Alignas(max_align_t) uint8_t costs[SHARED_MAP_SIZE];
    // For each context, a bit for each edge that its tracked calls have run. In a large library
    // some contexts share theirs.
    uint64_t contexts[FRONTIER_LINES];
};

struct glimpse {
    uint32_t edges;
    uint32_t new_edges;
    uint32_t new_counts; // Edges that are not new, but ran more often than ever.
    uint32_t new_here;   // Edges that are new to its context.
    uint32_t cheaper;    // Edges that have only been run at a far greater cost.
    uint64_t path;       // A hash of which edges ran,
    uint64_t trace;      // and of how often.
};

// A program's time as a small number, which rises by 1 as that doubles.
uint8_t frontier_cost(double seconds);
// These read a map of a batch, and clear it. The first is for that of tracked calls.
struct glimpse frontier_read(const struct frontier *frontier, uint8_t *map, uint32_t size,
                             uint32_t context, uint8_t cost);
struct glimpse frontier_read_others(const struct frontier *frontier, uint8_t *map, uint32_t size);
// Takes in the map of tracked calls. Without `has_counts`, each edge counts as run once.
void frontier_advance(struct frontier *frontier, const uint8_t *map, uint32_t size,
                      uint32_t context, bool has_counts);
// Notes that its edges can be had at this cost. Call it first.
void frontier_price(struct frontier *frontier, const uint8_t *map, uint32_t size, uint8_t cost);
// Takes in that of other calls. Their edges stay new to tracked ones.
void frontier_note(struct frontier *frontier, const uint8_t *map, uint32_t size);

#endif
