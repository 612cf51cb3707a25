#include "base/encoding.h"

#include <iconv.h>
#include <string.h>

size_t encoding_mark_size(const void *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

static size_t size_among(const char *text, const char *const *marks)
{
    while (*marks && strncmp(text, *marks, strlen(*marks)) != 0)
        marks++;
    return *marks ? strlen(*marks) : 0;
}

size_t encoding_space_size(const char *text)
{
    static const char *const spaces[] = {"\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf", NULL};
    return *text & 0x80 ? size_among(text, spaces) : 0;
}

size_t encoding_curl_size(const char *text)
{
    static const char *const quotes[] = {"\xe2\x80\x98", "\xe2\x80\x99", "\xe2\x80\x9c",
                                         "\xe2\x80\x9d", "\xe2\x80\x9e", NULL};
    return *text & 0x80 ? size_among(text, quotes) : 0;
}

const char *encoding_skip_spaces(const char *text)
{
    for (size_t size = 1; size; text += size)
        size = strspn(text, " \t\f\v") + encoding_space_size(text);
    return text;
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
