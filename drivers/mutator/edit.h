// Mutations of an input's fields. Its driver's name and its marks are kept.
#ifndef DRIVERS_MUTATOR_EDIT_H
#define DRIVERS_MUTATOR_EDIT_H

#include "api/api.h"
#include "base/buffer.h"
#include "base/rng.h"
#include "protocol/driver.h"

struct editor {
    struct rng rng;
    struct api *api; // It only holds the dictionaries.
    struct buffer out, field, before;
};

void editor_free(struct editor *editor);
uint64_t editor_driver_of(const uint8_t *input, size_t size);
// Replaces `out`. `other` is an input to borrow from, and may be empty.
void editor_mutate(struct editor *editor, struct field_bytes input, struct field_bytes other);

#endif
