// The binary form is tied to sizes and offsets, but the text has only names. So a program is
// printed by its old API and read by the new one, and survives a struct that has gained a field or
// a function that now returns a result.
#include "prog/repair.h"

#include "base/file.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/text/text.h"

static void load_apis(struct earlier_apis *earlier)
{
    struct file_list files = {0};
    file_list(file_join(&earlier->arena, earlier->dir, EARLIER_APIS_FOLDER), &earlier->arena,
              &files);
    for (size_t i = 0; i < files.count; i++) {
        struct api *api = api_load(files.paths[i], NULL);
        if (api)
            ARENA_PUSH(&earlier->arena, earlier->items, earlier->count, api);
    }
    earlier->is_loaded = true;
}

void repair_free_apis(struct earlier_apis *earlier)
{
    for (size_t i = 0; i < earlier->count; i++)
        api_free(earlier->items[i]);
    arena_free(&earlier->arena);
}

bool repair_decode(struct earlier_apis *earlier, const struct buffer *bytes, struct prog *old)
{
    if (!earlier->is_loaded)
        load_apis(earlier);
    for (size_t i = 0; i < earlier->count; i++) {
        *old = (struct prog){.api = earlier->items[i]};
        if (binary_decode(old, bytes->data, bytes->size, NULL))
            return true;
        prog_free(old);
    }
    return false;
}

// Whether the first `count` statements of `from` make sense to the API of `to`.
static bool carry(struct prog *to, const struct prog *from, uint32_t count, struct buffer *text,
                  struct error *why)
{
    struct prog start = *from;
    start.count = count;
    text->size = 0;
    text_print(&start, text);
    return text_parse(to, "program", buffer_text(text), text->size, why);
}

// For a program that does not carry over as a whole.
static struct stmt *find_first_misfit(struct prog *to, const struct prog *from, struct buffer *text)
{
    uint32_t fits = 0;
    uint32_t fails = from->count;
    while (fails - fits > 1) {
        uint32_t middle = fits + (fails - fits) / 2;
        *(carry(to, from, middle, text, NULL) ? &fits : &fails) = middle;
    }
    return from->stmts[fits];
}

bool repair_carry(struct prog *to, struct prog *from, struct error *why)
{
    struct buffer text = {0};
    for (; from->count > 0 && !carry(to, from, from->count, &text, why); why = NULL)
        prog_remove(from, find_first_misfit(to, from, &text));
    buffer_free(&text);
    return from->count > 0;
}

bool repair_refine(struct prog *prog, const struct rules *rules)
{
    struct rng rng = {0};
    struct generator generator = {.prog = prog, .rules = rules, .rng = &rng, .tame = true};
    return refine_track(prog, rules) && refine(&generator);
}
