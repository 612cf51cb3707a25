// Between a typed program and its binary form.
#ifndef PROG_BINARY_H
#define PROG_BINARY_H

#include "base/buffer.h"
#include "prog/prog.h"

// Replaces the contents of `out`. Fails only when a valid program is too large for the format.
bool binary_encode(const struct prog *prog, struct buffer *out, struct error *error);
// Replaces `prog`, and validates it.
bool binary_decode(struct prog *prog, const uint8_t *data, size_t size, struct error *error);
// Whether the bytes start as a binary program does.
bool binary_has_magic(const uint8_t *data, size_t size);

#endif
