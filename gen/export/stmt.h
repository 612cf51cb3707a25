// A statement as lines of C.
#ifndef GEN_EXPORT_STMT_H
#define GEN_EXPORT_STMT_H

#include "gen/export/exporter.h"

void export_stmt(struct exporter *exporter, const struct stmt *stmt);
// Notes the directives that the file needs in order to call a function.
void export_prepare_call(struct exporter *exporter, const struct function *function);

#endif
