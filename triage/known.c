#include "triage/known.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/plain.h"

#include <string.h>

#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.$"

enum {
    LIMIT_KNOWN_SIZE = 16 << 20,
};

// Pasted text may have hard or invisible spaces, and files that were joined a second byte-order
// mark.
static const char *skip_blanks(const char *text)
{
    static const char *const blanks[] = {" ", "\t", "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf"};
    for (size_t i = 0; i < COUNT_OF(blanks);) {
        bool is_there = strncmp(text, blanks[i], strlen(blanks[i])) == 0;
        text += is_there ? strlen(blanks[i]) : 0;
        i = is_there ? 0 : i + 1;
    }
    return text;
}

static bool read_lines(struct arena *arena, const char *path, const char *text, struct words *ids,
                       struct error *error)
{
    for (unsigned number = 1; *text; number++) {
        const char *id = skip_blanks(text), *end = id + strspn(id, ID_CHARACTERS);
        size_t length = strcspn(text, "\r\n");
        if (!strchr("#\r\n", *skip_blanks(end)))
            return error_set(
                error,
                "%s:%u: '%s' is no finding's id; write one to a line, and any "
                "comment after a #",
                path, number,
                plain_text(arena, arena_format(arena, "%.*s", (int)MIN_OF(length, 80), text)));
        if (end > id)
            words_add(arena, ids, arena_format(arena, "%.*s", (int)(end - id), id));
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
    return true;
}

bool known_read(struct arena *arena, const char *path, struct words *ids, struct error *error)
{
    struct buffer bytes = {0}, text = {0};
    bool done = file_read(path, LIMIT_KNOWN_SIZE, &bytes, error) &&
                ((encoding_read_text(buffer_text(&bytes), bytes.size, &text) &&
                  strlen(buffer_text(&text)) == text.size) ||
                 error_set(error, "%s is not text; save it as UTF-8", path)) &&
                read_lines(arena, path, buffer_text(&text), ids, error);
    buffer_free(&bytes);
    buffer_free(&text);
    return done;
}
