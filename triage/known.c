#include "triage/known.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/plain.h"

#include <string.h>

#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.$"

enum {
    LIMIT_KNOWN_SIZE = 16 << 20,
};

static bool read_lines(struct arena *arena, const char *path, const char *text, struct words *ids,
                       struct error *error)
{
    for (unsigned number = 1; *text; number++) {
        const char *id = encoding_skip_spaces(text), *end = id + strspn(id, ID_CHARACTERS);
        size_t length = strcspn(text, "\r\n");
        if (!strchr("#\r\n", *encoding_skip_spaces(end)))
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
