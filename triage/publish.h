// Writes the files of a finding's folder, among them a report for a bug tracker.
#ifndef TRIAGE_PUBLISH_H
#define TRIAGE_PUBLISH_H

#include "base/buffer.h"
#include "triage/finding.h"

// Empties `contents` too.
bool publish_file(const struct finding *finding, const char *name, struct buffer *contents,
                  struct error *error);
// Writes report.md and finding.json, for a finding whose reproducer is written.
bool publish_report(const struct finding *finding, const struct words *libraries,
                    struct error *error);

#endif
