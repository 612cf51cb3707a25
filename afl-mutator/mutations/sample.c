// Puts a sample file in place of a buffer, a string or a file's contents.
#include "afl-mutator/mutations/mutations.h"
#include "prog/value.h"

#include <string.h>

enum {
    WIDE_PERCENT = 15,
};

// Bytes may stand for text in UTF-16.
static struct word widen(struct arena *arena, struct word text)
{
    uint32_t length = MIN_OF(text.size, LIMIT_SAMPLE_SIZE / 2 - 1);
    uint8_t *wide = arena_alloc(arena, 2 * ((size_t)length + 1));
    for (size_t i = 0; i < length; i++)
        wide[2 * i] = text.bytes[i];
    return (struct word){wide, 2 * (length + 1)};
}

static uint32_t weigh_input(const struct value *value, const struct stmt *load)
{
    if (value != &load->value || !stmt_is_array(load) || load->operand_count ||
        !type_is_byte(value->type->target) || value->domain == DOMAIN_FIXED)
        return 0;
    // Blank room is probably for output.
    return value->kind == VALUE_ZERO ? 1 : 4 * (value->kind != VALUE_GROUP);
}

bool mutate_sample(struct mutator *mutator)
{
    struct generator *generator = &mutator->generator;
    struct slot slot;
    struct sample sample;
    if (!mutator->samples || (!mutator->samples->size && !mutator->samples->made_count) ||
        !pick_value(generator, generator->prog, weigh_input, &slot))
        return false;
    struct taker taker = pick_taker(generator, slot.user);
    if (!taker.call ||
        !samples_pick(mutator->samples, generator->rng, taker.call->function, taker.usage->name,
                      (struct word){slot.value->bytes, slot.value->count}, &sample))
        return false;
    struct arena *arena = &generator->prog->arena;
    struct word word = *sample.word;
    bool is_string = slot.value->kind == VALUE_STRING;
    if (!is_string && !memchr(word.bytes, 0, word.size) &&
        rng_percent(generator->rng, WIDE_PERCENT))
        word = widen(arena, word);
    if (is_string && !memchr(word.bytes, 0, word.size)) {
        value_set_string(slot.value, arena, word.bytes, word.size, false);
    } else if (!is_string || taker.usage->is_measured) {
        value_set_bytes(slot.value, arena, word.bytes, word.size);
        slot.user->count = word.size;
    } else {
        return false;
    }
    mutator->lineage.sample = sample;
    return true;
}
