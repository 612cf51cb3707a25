// Turns a man page, in the macros of man or mdoc, into plain text.
#ifndef GEN_HEADER_ROFF_H
#define GEN_HEADER_ROFF_H

#include "base/words.h"

// A paragraph for each item. A section's heading starts with ROFF_HEADING, and words in another
// font are between backquotes.
struct words roff_paragraphs(struct arena *arena, const char *page);

#define ROFF_HEADING "\f"

#endif
