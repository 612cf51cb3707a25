// Stops a program before it hands the library something that has been released.
#ifndef HARNESS_INTERPRETER_LIFETIME_H
#define HARNESS_INTERPRETER_LIFETIME_H

#include "protocol/wire.h"

// Ends the program with OUTCOME_FREED if an argument of a call is a freed pointer or a closed
// descriptor, or leads to one through the program's own objects.
void lifetime_check(const struct wire *wire, const struct wire_stmt *call, bool has_descriptors);

#endif
