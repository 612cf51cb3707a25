// Changes to a text, each given by its place in the original.
#ifndef DRIVERS_BUILD_EDITS_H
#define DRIVERS_BUILD_EDITS_H

#include "drivers/suite.h"

// A zeroed list is empty.
struct edits {
    struct arena arena;
    struct edit *items;
    size_t count;
};

// Whatever else lies within the span is dropped with it.
void edits_replace(struct edits *edits, struct span span, const char *text);
// Those that are nested come out so.
void edits_wrap(struct edits *edits, struct span span, const char *before, const char *after);
// Appends the changed text, and frees the edits.
void edits_apply(struct edits *edits, const struct buffer *text, struct buffer *out);

#endif
