// The lines of source around a frame. A finding is a file that may come from anywhere, so the path
// that it gives is read only if the debugging information of the campaign's library gives it too.
#ifndef REPORT_SOURCE_H
#define REPORT_SOURCE_H

#include "base/buffer.h"
#include "base/table.h"
#include "triage/symbols.h"

// Set the first, and zero the rest.
struct sources {
    struct symbols *symbols;
    struct arena arena;
    struct table texts; // By path.
};

// Closes the symbols too.
void sources_free(struct sources *sources);
// Appends the lines as HTML. False, with nothing appended, if they cannot be had.
bool sources_add_lines(struct sources *sources, const struct frame *frame, struct buffer *out);

#endif
