// Makes any bytes safe to show: valid UTF-8 in which nothing steers a terminal or reorders a line.
// Each byte of anything else is written as `\xNN`.
#ifndef BASE_PLAIN_H
#define BASE_PLAIN_H

#include "base/buffer.h"
#include "base/memory.h"

// Keeps line ends and tabs.
void plain_append_lines(struct buffer *out, const void *data, size_t size);
// One line.
const char *plain_text(struct arena *arena, const char *text);

#endif
