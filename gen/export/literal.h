// Numbers and bytes as C's literals.
#ifndef GEN_EXPORT_LITERAL_H
#define GEN_EXPORT_LITERAL_H

#include "gen/export/exporter.h"

// By its enumerator, if it has one.
const char *export_integer(struct exporter *exporter, const struct type *type, uint64_t bits);
// A string literal. A long one has several lines, and starts with a line end.
const char *export_string(struct exporter *exporter, const uint8_t *bytes, size_t size);
// Whether a literal can give exactly the bytes of a value that is zero, bytes or a string.
bool export_has_literal(const struct value *value);
// That literal, or the list that initialises an array.
const char *export_literal(struct exporter *exporter, const struct value *value);

#endif
