// Makes the form of a shared library that protocol/native.h describes.
#ifndef GEN_X86_REWRITE_H
#define GEN_X86_REWRITE_H

#include "base/error.h"
#include "gen/x86/image.h"

#include <stdint.h>

enum rewrite_extent {
    REWRITE_MOST,  // It fails unless most of the code can be copied.
    REWRITE_ANY,   // However little that is.
    REWRITE_BLIND, // The functions that gen/x86/blind.h finds. With none, nothing is written.
};

// `*counters` is how many the libraries before this one use, and then includes its own.
bool rewrite_library(const char *path, enum rewrite_extent extent, const char *output,
                     uint32_t *counters, struct error *error);
// Where the copies start in a library that has been rewritten; 0 in any other.
uint32_t rewrite_first_copy(const struct image *image);

#endif
