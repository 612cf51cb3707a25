#include "base/plain.h"

#include <iconv.h>
#include <stdbool.h>
#include <string.h>

static bool is_shown(uint32_t code)
{
    static const uint32_t hidden[][2] = {
        {0, 0x1f},        {0x7f, 0x9f},     // Controls.
        {0x61c, 0x61c},   {0x200b, 0x200f}, // Invisible marks.
        {0x2028, 0x202e}, {0x2060, 0x2069}, // Separators, and changes of direction.
        {0xfffe, 0xffff},                   // Not characters.
    };
    for (size_t i = 0; i < COUNT_OF(hidden); i++)
        if (code >= hidden[i][0] && code <= hidden[i][1])
            return false;
    return code <= 0x10ffff;
}

// The bytes of the first character, or 0 if it cannot be shown as it is.
static size_t shown_length(const uint8_t *data, size_t size)
{
    if (data[0] < 0x80)
        return is_shown(data[0]);
    wchar_t code = 0;
    char *in = (char *)data, *out = (char *)&code;
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    iconv(decoder, &in, &size, &out, &(size_t){sizeof code});
    iconv_close(decoder);
    return is_shown((uint32_t)code) ? (size_t)(in - (char *)data) : 0;
}

static void append(struct buffer *out, const uint8_t *data, size_t size, bool has_lines)
{
    for (size_t at = 0; at < size;) {
        bool is_layout = has_lines && (data[at] == '\n' || data[at] == '\t');
        size_t length = is_layout ? 1 : shown_length(data + at, size - at);
        if (length)
            buffer_append(out, data + at, length);
        else
            buffer_format(out, "\\x%02x", data[at]);
        at += length ? length : 1;
    }
}

void plain_append_lines(struct buffer *out, const void *data, size_t size)
{
    append(out, data, size, true);
}

const char *plain_text(struct arena *arena, const char *text)
{
    struct buffer out = {0};
    append(&out, (const uint8_t *)text, strlen(text), false);
    return buffer_finish(&out, arena);
}
