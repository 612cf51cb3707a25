#include "gen/export/preamble.h"

#include "gen/snippet.h"

#include <string.h>

enum {
    COLUMNS = 100,
};

void preamble_comment(struct buffer *out, const char *text)
{
    buffer_format(out, "//\n//");
    size_t start = out->size;
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        size_t word = strcspn((const char *)next + 1, " ");
        if (*next == ' ' && out->size - start + word + strlen("// ") >= COLUMNS) {
            buffer_format(out, "\n//");
            start = out->size;
        } else if (out->size == start) {
            buffer_format(out, " ");
        }
        // A backslash at the end of a line, or its trigraph, would join the next line to it.
        bool is_trigraph = *next == '?' && next[1] == '?' && next[2] == '/';
        if (*next < ' ' || *next > '~' || *next == '\\' || is_trigraph)
            buffer_format(out, "\\%03o", *next);
        else
            buffer_append(out, next, 1);
    }
    buffer_format(out, "\n");
}

void preamble_own_folder(struct buffer *out, const char *name, const struct words *variables,
                         bool is_cxx)
{
    static const char *const homes[] = {"HOME", "TMPDIR"};
    struct arena arena = {0};
    if (variables->count)
        preamble_comment(out,
                         arena_format(&arena, "The library may need these variables to be set: %s.",
                                      words_join(&arena, variables, ", ")));
    buffer_format(
        out,
        "\n%s// Moves into a new folder, which a shell removes once this program has ended or "
        "crashed.\nstatic void %s(void)\n{\n%s%s",
        is_cxx ? snippet_text(&arena, "folder_includes", NULL) : "", name,
        is_cxx ? "" : snippet_text(&arena, "folder_declarations", NULL),
        snippet_text(&arena, "folder_making", NULL));
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        if (!words_contain(variables, homes[i]))
            buffer_format(out, "        setenv(\"%s\", folder, 1);\n", homes[i]);
    buffer_format(out, "%s}\n", snippet_text(&arena, "folder_removing", NULL));
    arena_free(&arena);
}
