// The small functions that an exported file may need. Each is written once, on first use.
#ifndef GEN_EXPORT_HELPERS_H
#define GEN_EXPORT_HELPERS_H

#include "gen/export/exporter.h"

// Gives the name that one of those in gen/snippets/helpers.c has in this file.
const char *export_helper(struct exporter *exporter, const char *name);
bool export_has_helper(const struct exporter *exporter, const char *name);
// A function that gives a macro variables for arguments, or one that calls a function with a
// va_list. The latter takes the other arguments, 0, and the list.
const char *export_caller(struct exporter *exporter, const struct function *function);

#endif
