// What a driver owns, going by the rules.
#ifndef GEN_EXPORT_RELEASE_H
#define GEN_EXPORT_RELEASE_H

#include "gen/export/exporter.h"

// These go round the lines of each statement in turn, and keep every `life` up to date. The first
// gives up what a call releases; the second, what it takes over, and claims what it made.
void export_release_before(struct exporter *exporter, struct stmt *stmt);
void export_release_after(struct exporter *exporter, const struct stmt *stmt);

#endif
