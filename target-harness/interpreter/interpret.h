// Runs the statements of a program.
#ifndef HARNESS_INTERPRETER_INTERPRET_H
#define HARNESS_INTERPRETER_INTERPRET_H

#include "protocol/wire.h"

// `wire` has been bound by symbols_bind. Every way of ending goes through run_end.
_Noreturn void interpret(const struct wire *wire);
// For the callback that the program enters, with the addresses of its arguments. If the call in
// hand is the one that waits for it, this runs the rest of the program.
void interpret_body(void *const *arguments);

// Call it when the library or a reproducer exits, with the frame of `exit`.
void interpret_exit(char *frame);

#endif
