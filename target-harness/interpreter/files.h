// Makes what a file statement gives: a file in the scratch folder, a folder there, or a socket.
#ifndef HARNESS_INTERPRETER_FILES_H
#define HARNESS_INTERPRETER_FILES_H

#include "protocol/wire.h"

// Gives the running statement's path, stream or descriptor. It ends the program if it cannot.
uint64_t files_make(const struct wire *wire, const struct wire_stmt *stmt);

#endif
