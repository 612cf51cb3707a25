// The functions that AFL++'s compiler has passed over by mistake. Up to version 4.09, it takes any
// with `__cxx` in its symbol for the compiler's own, and so all that take a std::string.
#ifndef GEN_X86_BLIND_H
#define GEN_X86_BLIND_H

#include "base/table.h"
#include "gen/x86/image.h"

// Enters each by the hash_number of its address, in a table that the caller frees.
void blind_find(const struct image *image, struct table *found);

#endif
