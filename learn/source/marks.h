// What the C library's functions do with their arguments: where the analysis starts.
#ifndef LEARN_SOURCE_MARKS_H
#define LEARN_SOURCE_MARKS_H

#include "learn/source/facts.h"

// Fills in a zeroed summary. False for a function that is not known.
bool marks_summarise(struct arena *arena, const char *name, struct summary *summary);
// Whether this call of such a function opens its path for writing, by a constant mode.
bool marks_opens_to_write(const char *name, LLVMValueRef call);

#endif
