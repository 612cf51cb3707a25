// The small functions that an exported file may need. Each is written once, on first use.
#ifndef GEN_EXPORT_HELPERS_H
#define GEN_EXPORT_HELPERS_H

#include "gen/export/exporter.h"

// Gives the name that one of those in gen/snippets/helpers.c has in this file.
const char *export_helper(struct exporter *exporter, const char *name);
bool export_has_helper(const struct exporter *exporter, const char *name);
// A variadic function that calls one with a va_list. It takes the other arguments, 0, and the list.
const char *export_list_caller(struct exporter *exporter, const struct function *function);
// Likewise one that gives a macro variables for arguments.
const char *export_macro_caller(struct exporter *exporter, const struct function *macro);

#endif
