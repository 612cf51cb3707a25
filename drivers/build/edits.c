#include "drivers/build/edits.h"

#include <stdlib.h>

struct edit {
    struct span span; // What the text replaces.
    const char *text;
    // At one place: closings from the inside out, insertions, then openings from the outside in.
    int64_t rank;
    int64_t order;
};

static void add(struct edits *edits, struct span span, const char *text, int64_t rank, int sign)
{
    struct edit edit = {span, text, rank, sign * (int64_t)edits->count};
    ARENA_PUSH(&edits->arena, edits->items, edits->count, edit);
}

void edits_replace(struct edits *edits, struct span span, const char *text)
{
    uint32_t size = span.end - span.start;
    add(edits, span, text, size ? (int64_t)UINT32_MAX - size : 0, 1);
}

void edits_wrap(struct edits *edits, struct span span, const char *before, const char *after)
{
    int64_t rank = (int64_t)UINT32_MAX - (span.end - span.start);
    add(edits, (struct span){span.start, span.start}, before, rank, -1);
    add(edits, (struct span){span.end, span.end}, after, -rank, 1);
}

static int compare(const void *a, const void *b)
{
    const struct edit *left = a, *right = b;
    if (left->span.start != right->span.start)
        return left->span.start < right->span.start ? -1 : 1;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

void edits_apply(struct edits *edits, const struct buffer *text, struct buffer *out)
{
    size_t done = 0;
    if (edits->count)
        qsort(edits->items, edits->count, sizeof *edits->items, compare);
    for (size_t i = 0; i < edits->count; i++) {
        const struct edit *edit = &edits->items[i];
        if (edit->span.start < done || edit->span.end < edit->span.start ||
            edit->span.end > text->size)
            continue;
        buffer_append(out, text->data + done, edit->span.start - done);
        buffer_format(out, "%s", edit->text);
        done = edit->span.end;
    }
    buffer_append(out, text->data + done, text->size - done);
    arena_free(&edits->arena);
    *edits = (struct edits){0};
}
