// xxHash, inlined so that the harness loads no library for it.
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);
uint64_t hash_text(const char *text, uint64_t seed);
uint64_t hash_number(uint64_t number, uint64_t seed);

#endif
