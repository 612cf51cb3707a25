// The functions that stand for a program's callbacks in an exported file.
#ifndef GEN_EXPORT_STUB_H
#define GEN_EXPORT_STUB_H

#include "gen/export/exporter.h"

// Gives the name of a function for a callback value. One that acts on an object has a `supply`: the
// C for its result, or for its stream's address and size. A line is first added that stores it.
const char *export_stub(struct exporter *exporter, const struct value *value, const char *supply);

#endif
