// How many lines part a comment from its neighbours tells whose it is.
#include "gen/header/comments.h"

#include "api/names.h"

#include <string.h>

enum {
    LIMIT_GROUP = 40,    // Declarations under one comment.
    LIMIT_HEADING = 200, // Bytes of a comment that is taken for a group's without naming it.
};

static bool holds(const struct piece *piece, const char *text)
{
    return memmem(piece->start, (size_t)(piece->end - piece->start), text, strlen(text)) != NULL;
}

static bool names(const struct piece *piece, const char *name)
{
    return name_find(piece->start, (size_t)(piece->end - piece->start), name) != NULL;
}

static bool is_condition(const struct piece *piece)
{
    return piece_is_directive(piece, "if") || piece_is_directive(piece, "el");
}

// Whether a comment above another declaration is about those below it too.
static bool covers_group(const struct piece *comment, const char *name)
{
    return names(comment, name) ||
           (comment->end - comment->start <= LIMIT_HEADING && !holds(comment, "param") &&
            !holds(comment, "eturn") && !holds(comment, "/**") && !holds(comment, "/*!"));
}

static const struct piece *comment_above(const struct piece *piece, const char *name)
{
    bool is_shared = false;
    for (int i = 0; i < LIMIT_GROUP && piece->kind; i++, piece--) {
        const struct piece *above = piece - 1;
        if (above->kind == PIECE_COMMENT && above->gap)
            return piece->gap <= 2 && (!is_shared || covers_group(above, name)) ? above : NULL;
        // Another form of the same function may stand between, as may the start of this one.
        bool is_own = is_condition(above) ||
                      (piece_is_prototype(above) && is_condition(piece) && names(above, name));
        if (!is_own &&
            (piece->gap > 1 || !(piece_is_prototype(above) || above->kind == PIECE_COMMENT)))
            return NULL;
        is_shared |= !is_own;
    }
    return NULL;
}

static const struct piece *comment_below(const struct piece *piece, const char *name)
{
    const struct piece *below = piece + 1;
    while (below - piece < LIMIT_GROUP && below->gap == 1 && piece_is_prototype(below))
        below++;
    return below->kind == PIECE_COMMENT && below->gap == 1 &&
                   (below == piece + 1 || covers_group(below, name))
               ? below
               : NULL;
}

static const char *text_of(struct layout *layout, const struct piece *piece)
{
    if (!piece || holds(piece, "Copyright") || holds(piece, "SPDX-"))
        return "";
    return arena_format(&layout->unit->arena, "%.*s", (int)(piece->end - piece->start),
                        piece->start);
}

const char *comments_of(struct layout *layout, CXCursor declaration)
{
    struct spot spot = layout_find(layout, clang_getCursorLocation(declaration));
    const struct piece *piece = spot.piece;
    if (!piece)
        return "";
    const char *name = unit_name(layout->unit, declaration);
    const struct piece *main =
        spot.source->comments_follow ? comment_below(piece, name) : comment_above(piece, name);
    bool has_trailer = piece_is_prototype(piece) && piece[1].kind == PIECE_COMMENT && !piece[1].gap;
    return arena_format(&layout->unit->arena, "%s%s%s", text_of(layout, main),
                        has_trailer ? "\n\n" : "", text_of(layout, has_trailer ? piece + 1 : NULL));
}

const char *comments_of_param(struct layout *layout, CXCursor param)
{
    const char *at = layout_find(layout, clang_getRangeEnd(clang_getCursorExtent(param))).text;
    if (!at)
        return "";
    at += strspn(at, " \t");
    bool has_comma = *at == ',';
    at += has_comma + strspn(at + has_comma, " \t");
    const char *end = layout_comment_end(at);
    // After the comma, it is the next parameter's unless it ends the line.
    if (!end || (has_comma && !strchr("\r\n", end[strspn(end, " \t")])))
        return "";
    return text_of(layout, &(struct piece){.start = at, .end = end});
}
