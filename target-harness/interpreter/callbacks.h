// What the stubs that stand for a program's callbacks do.
#ifndef HARNESS_INTERPRETER_CALLBACKS_H
#define HARNESS_INTERPRETER_CALLBACKS_H

#include "protocol/thunk.h"
#include "protocol/wire.h"

void callbacks_prepare(void);
// The address of a stub that behaves as the value says, for the rest of the program.
uintptr_t callbacks_bind(const struct wire *wire, const struct callfuzz_type *type,
                         const struct wire_value *value);

#endif
