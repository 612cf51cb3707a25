// Random damage to a file. Most of it keeps words and lines whole, to get past a reader's syntax.
#ifndef TESTS_SUPPORT_MANGLE_H
#define TESTS_SUPPORT_MANGLE_H

#include "base/buffer.h"
#include "base/rng.h"

// Makes one change, which may borrow from `other`.
void mangle(struct buffer *file, const struct buffer *other, struct rng *rng);

#endif
