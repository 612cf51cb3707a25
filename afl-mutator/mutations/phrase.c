// Rewrites a text within its language.
#include "afl-mutator/mutations/mutations.h"
#include "afl-mutator/text/compose.h"

static uint32_t weigh_text(const struct value *value, const struct stmt *load)
{
    // An earlier text is mostly there to prepare for the last.
    return value == &load->value && load->is_phrased && pick_is_text(load)
               ? (load->index + 1) * (load->index + 1) / 8 + 1
               : 0;
}

static struct word pick_neighbour(struct generator *generator, const struct stmt *text)
{
    struct word picked = {0};
    uint32_t total = 0;
    for (uint32_t i = 0; i < text->index; i++) {
        const struct stmt *load = generator->prog->stmts[i];
        if (rng_takes(generator->rng, &total, load->is_phrased && pick_is_text(load)))
            picked = (struct word){load->value.bytes, load->value.count};
    }
    return picked;
}

bool mutate_phrase(struct mutator *mutator)
{
    static struct buffer text; // Kept, because this runs for every execution.
    struct generator *generator = &mutator->generator;
    struct slot slot;
    if (!mutator->language || !pick_value(generator, generator->prog, weigh_text, &slot))
        return false;
    struct source_text source = {
        {slot.value->bytes, slot.value->count}, UINT32_MAX, pick_neighbour(generator, slot.user)};
    const struct language *language =
        mutator->language(mutator->context, slot.user, &source.viable);
    if (!language)
        return false;
    compose(language, generator->prog->api, generator->rng, source, &text);
    return edit_bytes(
        generator, &slot,
        (struct edit){0, slot.value->count, (uint8_t *)buffer_text(&text), (uint32_t)text.size});
}
