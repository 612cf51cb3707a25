#include "base/encoding.h"

#include <iconv.h>
#include <string.h>

size_t encoding_mark_size(const void *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

bool encoding_convert(const char *from, const char *to, const void *text, size_t size,
                      struct buffer *out)
{
    size_t room = size * 2;
    char *in = (char *)text, *start = (char *)buffer_reserve(out, room), *end = start;
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        return false;
    iconv(converter, &in, &size, &end, &room);
    iconv_close(converter);
    out->size += (size_t)(end - start);
    return size == 0;
}

bool encoding_read_text(const char *bytes, size_t size, struct buffer *out)
{
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        return encoding_convert("UTF-16", "UTF-8", bytes, size, out);
    size_t mark = encoding_mark_size(bytes, size);
    buffer_append(out, bytes + mark, size - mark);
    return true;
}
