// Decides how each object of a program appears in C.
#ifndef GEN_EXPORT_PLAN_H
#define GEN_EXPORT_PLAN_H

#include "gen/export/exporter.h"

// Fills in `objects` and `rest`.
void export_plan(struct exporter *exporter);
// Whether a driver takes this value, or any in it, from its input.
bool export_is_free(const struct exporter *exporter, const struct value *value);
// Whether the harness saw an access outside this statement's object.
bool export_is_overrun(const struct exporter *exporter, const struct stmt *stmt);

#endif
