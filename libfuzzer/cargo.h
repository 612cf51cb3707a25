// The files of a campaign that a bundle's executable carries within it.
#ifndef LIBFUZZER_CARGO_H
#define LIBFUZZER_CARGO_H

#include "base/buffer.h"
#include "base/error.h"

// Adds the file `dir`/`name`, if there is one. Gives its size.
size_t cargo_add(struct buffer *cargo, const char *dir, const char *name);
bool cargo_unload(const char *cargo, size_t size, const char *dir, struct error *error);

#endif
