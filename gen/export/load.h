// Making objects and storing into them.
#ifndef GEN_EXPORT_LOAD_H
#define GEN_EXPORT_LOAD_H

#include "gen/export/expr.h"

// Names a statement's variable, and gives the name.
const char *export_name(struct exporter *exporter, const struct stmt *stmt);
// Declares the variable of a FORM_POINTER object, and gives it zeroed memory.
void export_allocate(struct exporter *exporter, const struct stmt *stmt);
void export_load(struct exporter *exporter, const struct stmt *load);
void export_update(struct exporter *exporter, const struct stmt *update);

#endif
