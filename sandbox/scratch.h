// The one folder in which a library may write.
#ifndef SANDBOX_SCRATCH_H
#define SANDBOX_SCRATCH_H

#include <stdbool.h>
#include <stddef.h>

// The module keeps one descriptor, at this number or above. Whoever closes the descriptors that a
// library leaks must stay below it: the folder is removed once no process holds that descriptor.
enum {
    SCRATCH_LOWEST_FD = 240,
};

// Makes the folder and moves into it. Call it once, before any fork. The folder is removed when
// this process and all its children have ended, however they end. Its path has the same length in
// every run. On failure `why` is set.
bool scratch_create(char *why, size_t size);

// Whether this is that descriptor.
bool scratch_owns(int fd);

// The folder's absolute path.
const char *scratch_path(void);

// What is in the folder now stays when it is emptied: a library's start-up may have put it there.
void scratch_keep(void);

// Empties the folder, without allocating. False if something could not be removed. A confined
// process cannot enter a subfolder that was made without permissions; one not yet confined can.
bool scratch_clear(void);

#endif
