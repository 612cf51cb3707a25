// The blocks of an exact run: which get pages of their own, and how they lie in those.
#ifndef HARNESS_HEAP_GUARDED_H
#define HARNESS_HEAP_GUARDED_H

#include "target-harness/heap/heap.h"

void guarded_reset(void);
// Counts an allocation, and says whether it is to be guarded. `copied` is for a realloc.
bool guarded_is_due(size_t size, size_t copied);
// Opens pages for a block in the reserved space from `from`, and fills in where it lies. Gives the
// end of its guard, or NULL if there is no room before `limit`.
char *guarded_place(struct block *block, size_t size, size_t align, const char *from,
                    const char *limit);
void guarded_release(const struct block *block);
// The first byte after a block that something has written to, or NULL.
const char *guarded_find_damage(const struct block *block);

#endif
