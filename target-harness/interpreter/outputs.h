// Gathers what the library has written in a program, for the mutator to use as input.
#ifndef HARNESS_INTERPRETER_OUTPUTS_H
#define HARNESS_INTERPRETER_OUTPUTS_H

#include "protocol/shared.h"

// Call it when every statement has run.
void outputs_gather(const struct wire *wire, struct shared_outputs *outputs);

#endif
