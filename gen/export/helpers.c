#include "gen/export/parts.h"

#include "base/hash.h"
#include "gen/snippet.h"

#include <string.h>

static void write_helper(struct exporter *exporter, const char *name)
{
    struct words headers = {0};
    const char *text = snippet_text(&exporter->arena, name, &headers);
    for (size_t i = 0; i < headers.count; i++)
        exporter_include(exporter, headers.items[i]);
    struct buffer out = {0};
    for (const char *mark; (mark = strchr(text, '$'));) {
        int length = (int)strspn(mark + 1, "abcdefghijklmnopqrstuvwxyz_ZEROS");
        buffer_format(&out, "%.*s%s", (int)(mark - text), text,
                      export_helper(exporter, TEXT(exporter, "%.*s", length, mark + 1)));
        text = mark + 1 + length;
    }
    buffer_format(&out, "%s", text);
    // Those with attributes deal with a sanitizer or the C library by name.
    bool is_of_c = exporter->is_cxx && strstr(buffer_text(&out), "__attribute__");
    buffer_format(&exporter->top, is_of_c ? "extern \"C\" {\n%s}\n\n" : "%s", buffer_text(&out));
    buffer_free(&out);
}

const char *export_helper(struct exporter *exporter, const char *name)
{
    const char *given;
    if (exporter_define(exporter, name, name, &given))
        write_helper(exporter, name);
    return given;
}

bool export_has_helper(const struct exporter *exporter, const char *name)
{
    return table_get(&exporter->definitions, hash_text(name, 0)) != NULL;
}
