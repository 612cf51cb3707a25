// Data is full of equal bytes, so the value that a comparison saw does not say where it was read.
// The bytes that the path does not depend on are therefore dyed with random ones (Redqueen, NDSS
// 2019). Children are made from that, and then get back the other bytes, which are often tamer.
#ifndef AFL_MUTATOR_DYE_H
#define AFL_MUTATOR_DYE_H

#include "afl-mutator/engine.h"

// It lasts as long as the engine's `parent`. A zeroed one changes nothing.
struct dye {
    const struct stmt *load; // In the parent.
    const uint8_t *undyed;
};

// Dyes one array of the engine's `parent`, which is `entry`, if it has one that is worth it.
struct dye dye_parent(struct engine *engine, const struct entry *entry);
// For a child that has the parent's statements.
void dye_wash(const struct dye *dye, struct prog *child);

#endif
