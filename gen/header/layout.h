// A header's text, cut into pieces: comments, directives, and code up to each `;`, `{` or `}`.
#ifndef GEN_HEADER_LAYOUT_H
#define GEN_HEADER_LAYOUT_H

#include "base/table.h"
#include "gen/header/unit.h"

enum piece_kind {
    PIECE_NONE,
    PIECE_COMMENT,
    PIECE_DIRECTIVE,
    PIECE_CODE,
};

struct piece {
    enum piece_kind kind;
    const char *start, *end;
    unsigned gap; // The line ends before it.
    size_t block; // The index of the innermost #if round it, or 0.
};

struct source {
    const char *text;
    struct piece *pieces; // The first and the last two are PIECE_NONE.
    size_t count;
    bool comments_follow; // Its habit is to put a comment below its declaration.
};

// Start with `{.unit = unit}`. What it gives lasts as long as the unit.
struct layout {
    struct unit *unit;
    struct table sources;
};

// All NULL for a place that is in no file.
struct spot {
    const struct source *source;
    const struct piece *piece;
    const char *text;
};

struct spot layout_find(struct layout *layout, CXSourceLocation location);
void layout_free(struct layout *layout);
// The end of the comment that starts at `at`, or NULL if none does.
const char *layout_comment_end(const char *at);

bool piece_is_prototype(const struct piece *piece);
// Whether it is a directive whose name starts so.
bool piece_is_directive(const struct piece *piece, const char *name);

#endif
