// Writes HTML in which only the program's own literals are markup.
#ifndef REPORT_HTML_H
#define REPORT_HTML_H

#include "base/buffer.h"

// Appends `markup`, in which each `%s` takes a string as text and each `%u` a number. It has no
// other conversions, so nothing can get in unescaped.
void html_add(struct buffer *out, const char *markup, ...) __attribute__((format(printf, 2, 3)));
// Appends a folded block of preformatted text, cut short with a note if it is very long.
void html_add_folded(struct buffer *out, const char *title, const struct buffer *text);

#endif
