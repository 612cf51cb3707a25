#include "report/source.h"

#include "base/file.h"
#include "base/hash.h"
#include "gen/path.h"
#include "report/html.h"

#include <string.h>

enum {
    LINES_AROUND = 3,
    LONGEST_LINE = 240,
    LARGEST_SOURCE = 64 << 20,
};

void sources_free(struct sources *sources)
{
    symbols_close(sources->symbols);
    table_free(&sources->texts);
    arena_free(&sources->arena);
}

// Empty if it cannot be read. A device or a pipe is not opened.
static const char *text_of(struct sources *sources, const char *path)
{
    const char **text =
        table_obtain(&sources->texts, hash_text(path, 0), &sources->arena, sizeof *text);
    if (!*text) {
        struct buffer contents = {0};
        if (!path_is_file(path) || !file_read(path, LARGEST_SOURCE, &contents, NULL))
            contents.size = 0;
        *text = buffer_finish(&contents, &sources->arena);
    }
    return *text;
}

// As for a compiler, a line ends in LF, CR LF or CR.
static const char *skip_lines(const char *text, uint32_t count)
{
    for (; count && *text; count--) {
        text += strcspn(text, "\r\n");
        text += *text == '\r';
        text += *text == '\n';
    }
    return text;
}

static void add_line(struct arena *arena, const char *line, uint32_t number, bool is_marked,
                     struct buffer *out)
{
    size_t length = strcspn(line, "\r\n");
    const char *text = arena_format(arena, "%.*s%s", (int)MIN_OF(length, LONGEST_LINE), line,
                                    length > LONGEST_LINE ? "..." : "");
    const char *tag = is_marked ? "mark" : "span";
    html_add(out, "<%s><i>%u</i>%s</%s>", tag, number, text, tag);
}

bool sources_add_lines(struct sources *sources, const struct frame *frame, struct buffer *out)
{
    struct source_file file;
    if (!frame->in_library || !symbols_find_source(sources->symbols, frame, &file))
        return false;
    uint32_t before = MIN_OF(frame->line - 1, LINES_AROUND), first = frame->line - before;
    const char *line = skip_lines(text_of(sources, file.path), first - 1);
    if (!*skip_lines(line, before))
        return false;
    html_add(out, "<pre class=source>");
    for (uint32_t i = 0; i <= before + LINES_AROUND && *line; i++, line = skip_lines(line, 1))
        add_line(&sources->arena, line, first + i, i == before, out);
    html_add(out, "</pre>");
    if (file.is_newer)
        html_add(out, "<p class=note>This file is newer than the library, so its lines may have "
                      "moved.</p>");
    return true;
}
