// Edits of bytes whose format nobody knows, in the manner of AFL's havoc stage.
#ifndef AFL_MUTATOR_MUTATIONS_HAVOC_H
#define AFL_MUTATOR_MUTATIONS_HAVOC_H

#include "api/api.h"
#include "base/rng.h"

struct havoc {
    struct rng *rng;
    const struct api *api;
    uint8_t *data; // Has room for `capacity` bytes.
    uint32_t size, capacity;
    bool is_text;
    const uint8_t *other; // Bytes to borrow from; may be NULL.
    uint32_t other_size;
};

// Makes a few edits.
void havoc_run(struct havoc *havoc);

#endif
