// Names the files that the sandbox kept a library from reading, so that a user can allow them.
#ifndef HARNESS_DENIED_H
#define HARNESS_DENIED_H

// Call it before the sandbox is entered.
void denied_start(void);
// Records a path for callfuzz, and makes no system call. If callfuzz is not listening, it gives
// the line to print instead, once for each path. Else NULL.
const char *denied_note(const char *path);

#endif
