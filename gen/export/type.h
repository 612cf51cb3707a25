// The model's types in C.
#ifndef GEN_EXPORT_TYPE_H
#define GEN_EXPORT_TYPE_H

#include "gen/export/exporter.h"

// A declaration such as `int (*name)[2]`. With "" for a declarator, it is the type's name.
const char *export_declare(struct exporter *exporter, const struct type *type,
                           const char *declarator);
// Whether C has no name for what the type is made from, so that the file declares a look-alike.
bool export_is_nameless(const struct exporter *exporter, const struct type *type);
// Whether C converts one pointer to the other without a warning.
bool export_converts(const struct exporter *exporter, const struct type *to,
                     const struct type *from);
// A word for a variable of this type.
const char *export_type_word(struct exporter *exporter, const struct type *type);

#endif
