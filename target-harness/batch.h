// The worker's side of protocol/batch.h.
#ifndef HARNESS_BATCH_H
#define HARNESS_BATCH_H

#include "protocol/shared.h"

// Call it for each request: with its batch, or with NULL for a single program.
void batch_begin(struct shared_batch *batch);
// The next program, for which it points the coverage at its maps. NULL if the request is over.
const uint8_t *batch_take(size_t *size);
// Records how that program ended.
void batch_end_program(enum outcome outcome);

#endif
