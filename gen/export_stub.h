// The functions that stand for a program's callbacks in an exported file.
#ifndef GEN_EXPORT_STUB_H
#define GEN_EXPORT_STUB_H

#include "gen/exporter.h"

// Gives the name of a function for a callback value. For one that acts on an object, it first adds
// the lines that tell the function of that.
const char *export_stub(struct exporter *exporter, const struct value *value);

#endif
