// The encodings of text, by way of iconv.
#ifndef BASE_ENCODING_H
#define BASE_ENCODING_H

#include "base/buffer.h"

#include <stdbool.h>

// The size of the UTF-8 byte-order mark that `text` starts with, or 0.
size_t encoding_mark_size(const void *text, size_t size);
// These give the size of a mark that pasted text may have, if a terminated `text` starts with one:
// a hard or invisible space, or the byte-order mark of a file that was joined on,
size_t encoding_space_size(const char *text);
// and a word processor's quote.
size_t encoding_curl_size(const char *text);
#define CURL_ADVICE "this is a curly quote; write a straight one"
// Goes past such spaces, and plain ones within a line.
const char *encoding_skip_spaces(const char *text);
// Appends `text` in another encoding, which must take at most twice the room. False if some of it
// is not valid, and then what came before has been appended.
bool encoding_convert(const char *from, const char *to, const void *text, size_t size,
                      struct buffer *out);
// Appends the text of a file as UTF-8 with no byte-order mark. False if it has the mark of UTF-16,
// and is not that.
bool encoding_read_text(const char *bytes, size_t size, struct buffer *out);

#endif
