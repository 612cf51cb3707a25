// Makes the form of a shared library that protocol/native.h describes.
#ifndef GEN_X86_REWRITE_H
#define GEN_X86_REWRITE_H

#include "base/error.h"
#include "gen/x86/image.h"

#include <stdint.h>

// `*counters` is how many the libraries before this one use, and then includes its own.
bool rewrite_library(const char *path, const char *output, uint32_t *counters, struct error *error);
// The same, but only for the functions that gen/x86/blind.h finds. With none, it writes nothing.
bool rewrite_blind_functions(const char *path, const char *output, uint32_t *counters,
                             struct error *error);
// Where the copies start in a library that has been rewritten; 0 in any other.
uint32_t rewrite_first_copy(const struct image *image);

#endif
