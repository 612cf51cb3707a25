// Calls that are none in C: reading a field, and a struct's initialiser.
#ifndef GEN_EXPORT_MACRO_H
#define GEN_EXPORT_MACRO_H

#include "gen/export/exporter.h"

// The expression for a call of a field's reader.
const char *export_field_read(struct exporter *exporter, const struct stmt *call);
// A use of an initialiser macro, which C allows only in a declaration.
const char *export_initialiser(struct exporter *exporter, const struct function *macro,
                               const char *arguments);
// The body of a function that stands for one anywhere else.
const char *export_initialiser_body(struct exporter *exporter, const struct function *macro,
                                    const char *arguments);

#endif
