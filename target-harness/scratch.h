// The one folder in which a library may write.
#ifndef HARNESS_SCRATCH_H
#define HARNESS_SCRATCH_H

#include <stdbool.h>
#include <stddef.h>

// Makes the folder and moves into it. Call it once, before any fork. The folder is removed when
// this process and all its children have ended, however they end. On failure `why` is set.
bool scratch_create(char *why, size_t size);

// Empties the folder, without allocating. False if something could not be removed.
bool scratch_clear(void);

#endif
