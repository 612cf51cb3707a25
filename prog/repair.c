// The binary form is tied to sizes and offsets, but the text has only names. So a program is
// printed by its old API and read by the new one, and survives a struct that has gained a field or
// a function that now returns a result.
#include "prog/repair.h"

#include "prog/refine.h"
#include "prog/text.h"

// Whether the first `count` statements of `from` make sense to the API of `to`.
static bool carry(struct prog *to, const struct prog *from, uint32_t count, struct buffer *text)
{
    struct prog start = *from;
    start.count = count;
    text->size = 0;
    text_print(&start, text);
    struct error ignored;
    return text_parse(to, "", buffer_text(text), text->size, &ignored);
}

// For a program that does not carry over as a whole.
static struct stmt *find_first_misfit(struct prog *to, const struct prog *from, struct buffer *text)
{
    uint32_t fits = 0;
    uint32_t fails = from->count;
    while (fails - fits > 1) {
        uint32_t middle = fits + (fails - fits) / 2;
        *(carry(to, from, middle, text) ? &fits : &fails) = middle;
    }
    return from->stmts[fits];
}

bool repair_program(struct prog *to, struct prog *from, const struct rules *rules)
{
    struct buffer text = {0};
    while (from->count > 0 && !carry(to, from, from->count, &text))
        prog_remove(from, find_first_misfit(to, from, &text));
    buffer_free(&text);
    struct rng rng = {0};
    struct generator generator = {.prog = to, .rules = rules, .rng = &rng, .tame = true};
    return from->count > 0 && refine_track(to, rules) && refine(&generator);
}
