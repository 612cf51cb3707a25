// Gives each callback in a program one of its type's stubs, and acts when the library calls it.
#ifndef HARNESS_CALLBACKS_H
#define HARNESS_CALLBACKS_H

#include "prog/thunk.h"
#include "prog/wire.h"

void callbacks_prepare(void);
// The address of a stub that behaves so, for the running statement.
uintptr_t callbacks_bind(const struct callfuzz_type *type, enum callback_behaviour behaviour);

#endif
