// What the C library's functions do with their arguments: where the analysis starts.
#ifndef LEARN_SOURCE_LIBC_H
#define LEARN_SOURCE_LIBC_H

#include "learn/source/facts.h"

// Fills in a zeroed summary. That of a function which is not known stays so.
void libc_summarise(struct arena *arena, const char *name, struct summary *summary);
// Whether this call of such a function opens its path for writing, by a constant mode.
bool libc_opens_to_write(const char *name, LLVMValueRef call);

#endif
