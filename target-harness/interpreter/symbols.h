// Binds the names in a program to the thunks, and checks that it calls them as they are declared.
#ifndef HARNESS_INTERPRETER_SYMBOLS_H
#define HARNESS_INTERPRETER_SYMBOLS_H

#include "protocol/thunk.h"
#include "protocol/wire.h"

void symbols_prepare(void);
// NULL if the program can run. Otherwise why not, and `*statement` says where, if anywhere.
const char *symbols_bind(const struct wire *wire, uint32_t *statement);

// What a symbol of the latest program stands for, given that it was bound as that.
const struct callfuzz_function *symbols_function(uint32_t symbol);
const struct callfuzz_type *symbols_type(uint32_t symbol);

#endif
