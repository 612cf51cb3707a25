// Reading and writing what a program names, wherever it lies. Each function ends the program
// quietly rather than touch memory that is freed, out of bounds or not the library's.
#ifndef HARNESS_INTERPRETER_CELLS_H
#define HARNESS_INTERPRETER_CELLS_H

#include "target-harness/interpreter/objects.h"

// Holds any integer of either sign.
typedef __int128 wide_int;

// A statement's object, which must still exist.
struct object *cells_object(uint32_t statement);
// What a scalar statement holds; a pointer is unsigned.
wide_int cells_scalar(const struct wire *wire, uint32_t statement);

// Follows a path, to a place within or just after the object or block that it is in, if any.
char *cells_follow(const struct wire_place *place);
// The same, given that `place->size` bytes there can be read, or written.
char *cells_reach(const struct wire_place *place, bool to_write);

// An integer or a pointer that fills `size` bytes. `class` is an `enum callfuzz_class`.
wide_int cells_number(const void *at, uint32_t size, uint8_t class);
// `cell` gives the size, class and bits.
wide_int cells_get(const char *at, const struct wire_place *cell);
void cells_put(char *at, const struct wire_place *cell, uint64_t bits);
// Converts an integer, and copies anything else.
void cells_assign(char *to, const struct wire_place *to_cell, const char *from,
                  const struct wire_place *from_cell);

#endif
