// A function's text is that of the first of its declarations that has a comment, with any that
// this copies, and then that of its man page.
#include "gen/header/documents.h"

#include "gen/header/comments.h"
#include "gen/header/man_pages.h"
#include "gen/header/markup.h"

#include <string.h>

struct origin {
    const char *header;
    const char *copied; // The name of the function whose text it copies, or NULL.
};

static bool is_documented(const struct function *function)
{
    bool has_entry = false;
    for (uint32_t i = 0; i < function->param_count; i++)
        has_entry |= function->params[i].doc != NULL;
    return function->doc || has_entry;
}

// Gives the origin's `copied`.
static const char *add_comments(struct api *api, struct layout *layout, struct function *function,
                                CXCursor cursor)
{
    const char *copied = markup_add(api, function, -1, comments_of(layout, cursor));
    int count = MIN_OF(clang_Cursor_getNumArguments(cursor), (int)function->param_count);
    for (int i = 0; i < count; i++)
        markup_add(api, function, i,
                   comments_of_param(layout, clang_Cursor_getArgument(cursor, (unsigned)i)));
    return copied;
}

static void copy_text(struct function *function, const struct function *from)
{
    function->doc = function->doc ? function->doc : from->doc;
    for (struct param *to = function->params; to < function->params + function->param_count; to++)
        for (uint32_t i = 0; i < from->param_count && !to->doc; i++)
            if (*to->name && strcmp(to->name, from->params[i].name) == 0)
                to->doc = from->params[i].doc;
}

void documents_add(struct api *api, struct layout *layout, const struct owners *owners)
{
    struct unit *unit = layout->unit;
    struct man_pages pages = {.headers = &owners->named};
    struct origin *origins = arena_alloc(&unit->arena, (api->function_count + 1) * sizeof *origins);
    for (size_t i = 0; i < unit->cursors.count; i++) {
        CXCursor cursor = unit->cursors.items[i];
        if ((cursor.kind != CXCursor_FunctionDecl && cursor.kind != CXCursor_MacroDefinition) ||
            owners_of(owners, cursor) != OWNER_LIBRARY)
            continue;
        const struct function *function = api_function(api, unit_name(unit, cursor));
        if (function && !is_documented(function))
            origins[function->id] = (struct origin){
                unit_text(unit, clang_getFileName(unit_file_at(clang_getCursorLocation(cursor)))),
                add_comments(api, layout, api->functions[function->id], cursor)};
    }
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct function *from =
            origins[i].copied ? api_function(api, origins[i].copied) : NULL;
        if (from)
            copy_text(api->functions[i], from);
        if (origins[i].header)
            man_pages_add(&pages, api, api->functions[i], origins[i].header);
    }
    man_pages_free(&pages);
}
