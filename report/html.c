#include "report/html.h"

#include "base/plain.h"

#include <stdarg.h>
#include <string.h>

enum {
    FOLDED_LIMIT = 64 << 10,
};

static void add_text(struct buffer *out, const void *data, size_t size)
{
    struct buffer plain = {0};
    plain_append_lines(&plain, data, size);
    for (const char *next = buffer_text(&plain); *next;) {
        size_t length = strcspn(next, "<>&\"'");
        buffer_append(out, next, length);
        next += length;
        if (*next)
            buffer_format(out, "&#%d;", *next++);
    }
    buffer_free(&plain);
}

void html_add(struct buffer *out, const char *markup, ...)
{
    va_list arguments;
    va_start(arguments, markup);
    for (const char *next = markup; *next; next++) {
        if (*next != '%' || *++next == '%') {
            buffer_append(out, next, 1);
        } else if (*next == 'u') {
            buffer_format(out, "%u", va_arg(arguments, unsigned));
        } else {
            const char *text = va_arg(arguments, const char *);
            add_text(out, text, strlen(text));
        }
    }
    va_end(arguments);
}

void html_add_folded(struct buffer *out, const char *title, const struct buffer *text)
{
    html_add(out, "<details><summary>%s</summary><pre>", title);
    add_text(out, text->data, MIN_OF(text->size, FOLDED_LIMIT));
    html_add(out, "</pre>");
    if (text->size > FOLDED_LIMIT)
        html_add(out, "<p class=note>Only the first %u KiB are shown.</p>", FOLDED_LIMIT >> 10);
    html_add(out, "</details>\n");
}
