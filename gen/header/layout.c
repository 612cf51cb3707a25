#include "gen/header/layout.h"

#include "base/hash.h"

#include <string.h>

const char *layout_comment_end(const char *at)
{
    if (at[0] != '/' || (at[1] != '/' && at[1] != '*'))
        return NULL;
    const char *close = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    return close ? close + 2 : strchrnul(at, '\n');
}

// Past one character, or a whole comment or literal.
static const char *step(const char *at)
{
    if (layout_comment_end(at))
        return layout_comment_end(at);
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
    for (int depth = 0; *at && (depth > 0 || (*at != '#' && !layout_comment_end(at)));
         at = step(at)) {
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
    if (layout_comment_end(at))
        return (struct piece){PIECE_COMMENT, at, layout_comment_end(at), gap, 0};
    if (*at == '#')
        return (struct piece){PIECE_DIRECTIVE, at, directive_end(at), gap, 0};
    return (struct piece){*at ? PIECE_CODE : PIECE_NONE, at, code_end(at), *at ? gap : 2, 0};
}

bool piece_is_prototype(const struct piece *piece)
{
    return piece->kind == PIECE_CODE && piece->end[-1] == ';' &&
           memchr(piece->start, '(', (size_t)(piece->end - piece->start));
}

bool piece_is_directive(const struct piece *piece, const char *name)
{
    return piece->kind == PIECE_DIRECTIVE &&
           strncmp(piece->start + strspn(piece->start, "# \t"), name, strlen(name)) == 0;
}

static bool find_habit(const struct source *source)
{
    int votes = 0;
    for (const struct piece *piece = source->pieces + 1; piece->kind; piece++) {
        if (piece->kind != PIECE_COMMENT || !piece->gap)
            continue;
        if (piece_is_prototype(piece - 1) && piece->gap == 1 && piece[1].gap > 1)
            votes++;
        else
            votes -= piece_is_prototype(piece + 1);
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
        piece.block = piece_is_directive(last, "if")      ? source->count - 1
                      : piece_is_directive(last, "endif") ? source->pieces[last->block].block
                                                          : last->block;
        if (piece.kind == PIECE_COMMENT && last->kind == PIECE_COMMENT && last->gap &&
            piece.gap <= 1)
            last->end = piece.end;
        else
            ARENA_PUSH(arena, source->pieces, source->count, piece);
    } while (piece.kind);
    ARENA_PUSH(arena, source->pieces, source->count, piece);
    source->comments_follow = find_habit(source);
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

// A return alone ends a line too, and a space that does not break is a space. No offset changes.
static char *with_usual_blanks(char *text)
{
    for (char *at = text; *at; at++) {
        if (*at == '\r' && at[1] != '\n')
            *at = '\n';
        else if (strncmp(at, "\u00a0", 2) == 0)
            at[0] = at[1] = ' ';
    }
    return text;
}

struct spot layout_find(struct layout *layout, CXSourceLocation location)
{
    CXFile file = NULL;
    unsigned offset = 0;
    clang_getFileLocation(location, &file, NULL, NULL, &offset);
    if (!file)
        return (struct spot){0};
    struct arena *arena = &layout->unit->arena;
    struct source *source =
        table_obtain(&layout->sources, hash_number((uintptr_t)file, 0), arena, sizeof *source);
    if (!source->text) {
        size_t size = 0;
        const char *text = clang_getFileContents(layout->unit->translation, file, &size);
        source->text = with_usual_blanks(arena_format(arena, "%.*s", (int)size, text ? text : ""));
        cut(arena, source);
    }
    if (offset >= (size_t)(source->pieces[source->count - 1].start - source->text))
        return (struct spot){0};
    return (struct spot){source, piece_at(source, source->text + offset), source->text + offset};
}

void layout_free(struct layout *layout)
{
    table_free(&layout->sources);
}
