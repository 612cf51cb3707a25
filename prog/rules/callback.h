// What a callback's parameters are for, as far as its type and its names tell.
#ifndef PROG_RULES_CALLBACK_H
#define PROG_RULES_CALLBACK_H

#include "prog/prog.h"
#include "prog/rules/rules.h"
#include "protocol/thunk.h"

// Of a function type.
struct callfuzz_roles callback_roles(const struct type *function);
struct callfuzz_motion callback_motion(const struct type *function);
// The behaviour that a parameter or a field of this pointer type asks for by its names: to read, to
// write, to allocate, or to steer a stream. Otherwise CALLBACK_ZERO. `usage` may be NULL.
enum callback_behaviour callback_asked(const struct type *pointer, const struct usage *usage);
// Whether a value is a callback that does what is asked, and can hardly have misread its
// parameters.
bool callback_is_dutiful(const struct value *value, const struct usage *usage);

#endif
