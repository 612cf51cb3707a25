// From the bytes of a value to the value.
#ifndef LEARN_RECORD_CAPTURE_UNPACK_H
#define LEARN_RECORD_CAPTURE_UNPACK_H

#include "learn/record/capture/abi.h"
#include "prog/prog.h"

// Any pointer in it becomes null. Of a union it takes the largest member that has none.
void unpack(struct value *value, struct arena *arena, struct datum datum);
// Makes a load an array of `count` elements, the first of which have these bytes.
void unpack_array(struct prog *prog, struct stmt *load, uint32_t count, const uint8_t *bytes,
                  size_t size);

#endif
