// Walks a map of hit counts. A large library's is nearly all zeros, which are passed in blocks.
#ifndef LEARN_EDGES_H
#define LEARN_EDGES_H

#include <stdint.h>

// The first edge from `first` on that was hit, or `count`.
uint32_t edges_next(const uint8_t *counts, uint32_t count, uint32_t first);
// How many were hit.
uint32_t edges_covered(const uint8_t *counts, uint32_t count);

#endif
