// Finds blocks that nothing leads to: neither a variable of the library's, nor anything that the
// program was given. So an object that the program merely does not release is no leak.
#ifndef HARNESS_HEAP_LEAKS_H
#define HARNESS_HEAP_LEAKS_H

#include "target-harness/heap/heap.h"

// Call it for each new block. It numbers the block, and takes its stack if that is wanted.
void leaks_note_block(const struct block *block);
// Notes what the running statement has lost. `stack` is more memory that may hold pointers.
void leaks_look(const struct wire *wire, struct span stack);
// Raises a fault if a block that a call lost is lost still.
void leaks_report(const struct wire *wire);

#endif
