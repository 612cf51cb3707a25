// A file is cut into pieces: comments, directives, and code up to each `;`, `{` or `}`. How many
// lines part a comment from its neighbours tells whose it is.
#include "gen/header/comments.h"

#include "api/names.h"
#include "base/hash.h"

#include <string.h>

enum {
    LIMIT_GROUP = 40,    // Declarations under one comment.
    LIMIT_HEADING = 200, // Bytes of a comment that is taken for a group's without naming it.
};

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
};

struct source {
    const char *text;
    struct piece *pieces; // The first and the last two are PIECE_NONE.
    size_t count;
    bool comments_follow; // Its habit is to put a comment below its declaration.
};

// The end of the comment that starts at `at`, or NULL if none does.
static const char *comment_end(const char *at)
{
    if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
        return NULL;
    const char *close = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    return close ? close + 2 : strchrnul(at, '\n');
}

// Past one character, or a whole comment or literal.
static const char *step(const char *at)
{
    if (comment_end(at))
        return comment_end(at);
    if (*at != '"' && *at != '\'')
        return at + 1 + (*at == '\\' && at[1]);
    const char *end = at + 1;
    while (*end && *end != *at && *end != '\n')
        end += 1 + (*end == '\\' && end[1]);
    return *end == *at ? end + 1 : at + 1;
}

static const char *directive_end(const char *at)
{
    while (*at && *at != '\n')
        at = step(at);
    return at;
}

static const char *code_end(const char *at)
{
    const char *end = at;
    for (int depth = 0; *at && (depth > 0 || (*at != '#' && !comment_end(at))); at = step(at)) {
        if (strchr(";{}", *at))
            return at + 1;
        depth += (*at == '(') - (*at == ')');
        end = strchr(" \t\r\n", *at) ? end : step(at);
    }
    return end;
}

static struct piece read_piece(const char *at)
{
    unsigned gap = 0;
    for (; *at && strchr(" \t\r\n", *at); at++)
        gap += *at == '\n';
    if (comment_end(at))
        return (struct piece){PIECE_COMMENT, at, comment_end(at), gap};
    if (*at == '#')
        return (struct piece){PIECE_DIRECTIVE, at, directive_end(at), gap};
    return (struct piece){*at ? PIECE_CODE : PIECE_NONE, at, code_end(at), *at ? gap : 2};
}

static bool is_prototype(const struct piece *piece)
{
    return piece->kind == PIECE_CODE && piece->end[-1] == ';' &&
           memchr(piece->start, '(', (size_t)(piece->end - piece->start));
}

static bool find_habit(const struct source *source)
{
    int votes = 0;
    for (const struct piece *piece = source->pieces + 1; piece->kind; piece++) {
        if (piece->kind != PIECE_COMMENT || !piece->gap)
            continue;
        votes += is_prototype(piece - 1) && piece->gap == 1 && piece[1].gap > 1;
        votes -= is_prototype(piece + 1) && (piece->gap > 1 || piece[1].gap == 1) &&
                 !(is_prototype(piece - 1) && piece->gap == 1 && piece[1].gap > 1);
    }
    return votes > 0;
}

static void cut(struct arena *arena, struct source *source)
{
    struct piece piece = {.start = source->text, .end = source->text};
    ARENA_PUSH(arena, source->pieces, source->count, piece);
    do {
        piece = read_piece(piece.end);
        piece.gap += source->count == 1;
        struct piece *last = &source->pieces[source->count - 1];
        if (piece.kind == PIECE_COMMENT && last->kind == PIECE_COMMENT && last->gap &&
            piece.gap <= 1)
            last->end = piece.end;
        else
            ARENA_PUSH(arena, source->pieces, source->count, piece);
    } while (piece.kind);
    ARENA_PUSH(arena, source->pieces, source->count, piece);
    source->comments_follow = find_habit(source);
}

// Gives NULL if the place is in no file.
static const char *locate(struct comments *comments, CXSourceLocation location,
                          const struct source **found)
{
    CXFile file = NULL;
    unsigned offset = 0;
    size_t size = 0;
    clang_getFileLocation(location, &file, NULL, NULL, &offset);
    const char *text =
        file ? clang_getFileContents(comments->unit->translation, file, &size) : NULL;
    if (!text)
        return NULL;
    struct arena *arena = &comments->unit->arena;
    struct source *source =
        table_obtain(&comments->files, hash_number((uintptr_t)text, 0), arena, sizeof *source);
    if (!source->text) {
        source->text = arena_format(arena, "%.*s", (int)size, text);
        cut(arena, source);
    }
    *found = source;
    const char *end = source->pieces[source->count - 1].start;
    return offset < (size_t)(end - source->text) ? source->text + offset : NULL;
}

static const struct piece *piece_at(const struct source *source, const char *at)
{
    size_t low = 1, high = source->count - 2;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(source->pieces[middle].start <= at ? &low : &high) = middle;
    }
    return &source->pieces[low];
}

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
    const char *word = piece->start + strspn(piece->start, "# \t");
    return piece->kind == PIECE_DIRECTIVE && (!strncmp(word, "if", 2) || !strncmp(word, "el", 2));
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
                      (is_prototype(above) && is_condition(piece) && names(above, name));
        if (!is_own && (piece->gap > 1 || !(is_prototype(above) || above->kind == PIECE_COMMENT)))
            return NULL;
        is_shared |= !is_own;
    }
    return NULL;
}

static const struct piece *comment_below(const struct piece *piece, const char *name)
{
    const struct piece *below = piece + 1;
    while (below - piece < LIMIT_GROUP && below->gap == 1 && is_prototype(below))
        below++;
    return below->kind == PIECE_COMMENT && below->gap == 1 &&
                   (below == piece + 1 || covers_group(below, name))
               ? below
               : NULL;
}

static const char *text_of(struct comments *comments, const struct piece *piece)
{
    if (!piece || holds(piece, "Copyright") || holds(piece, "SPDX-"))
        return "";
    return arena_format(&comments->unit->arena, "%.*s", (int)(piece->end - piece->start),
                        piece->start);
}

const char *comments_of(struct comments *comments, CXCursor declaration)
{
    const struct source *source = NULL;
    const char *at = locate(comments, clang_getCursorLocation(declaration), &source);
    if (!at)
        return "";
    const struct piece *piece = piece_at(source, at);
    const char *name = unit_name(comments->unit, declaration);
    const struct piece *main =
        source->comments_follow ? comment_below(piece, name) : comment_above(piece, name);
    bool has_trailer = is_prototype(piece) && piece[1].kind == PIECE_COMMENT && !piece[1].gap;
    return arena_format(&comments->unit->arena, "%s%s%s", text_of(comments, main),
                        has_trailer ? "\n\n" : "",
                        text_of(comments, has_trailer ? piece + 1 : NULL));
}

const char *comments_of_param(struct comments *comments, CXCursor param)
{
    const struct source *source = NULL;
    const char *at = locate(comments, clang_getRangeEnd(clang_getCursorExtent(param)), &source);
    if (!at)
        return "";
    at += strspn(at, " \t");
    bool has_comma = *at == ',';
    at += has_comma + strspn(at + has_comma, " \t");
    const char *end = comment_end(at);
    // After the comma, it is the next parameter's unless it ends the line.
    if (!end || (has_comma && !strchr("\r\n", end[strspn(end, " \t")])))
        return "";
    return text_of(comments, &(struct piece){.start = at, .end = end});
}

void comments_free(struct comments *comments)
{
    table_free(&comments->files);
}
