// Names the files and variables that were kept from a library, so that a user can allow them.
#ifndef SANDBOX_DENIED_H
#define SANDBOX_DENIED_H

#include <stdint.h>

// How many times this process has been denied one.
extern uint32_t denied_count;

// Call it before the sandbox is entered.
void denied_start(void);
// Records a path for callfuzz, and makes no system call. If callfuzz is not listening, it gives
// the line to print instead, once for each path. Else NULL.
const char *denied_note(const char *path);
// Likewise, but only callfuzz is told.
void denied_note_variable(const char *name);

#endif
