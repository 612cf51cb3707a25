#include "prog/generate/invent.h"

#include "api/family.h"
#include "api/lexicon.h"
#include "prog/text/number.h"
#include "prog/value.h"

#include <float.h>
#include <math.h>
#include <string.h>

uint64_t invent_boundary(struct rng *rng, unsigned width)
{
    static const unsigned usual_widths[] = {7, 8, 15, 16, 31, 32};
    unsigned bits = rng_percent(rng, 50) ? PICK(rng, usual_widths) : rng_below(rng, width + 1);
    bits = bits > width ? width - rng_below(rng, 2) : bits;
    uint64_t power = bits < 64 ? UINT64_C(1) << bits : 0;
    uint64_t near = power + rng_below(rng, 3) - 1;
    return rng_percent(rng, 15) ? 0 - near : near;
}

static uint64_t any_integer(struct rng *rng, const struct api *api, unsigned width)
{
    uint32_t dice = rng_below(rng, 100);
    if (dice < 20 && api->constant_count)
        return (uint64_t)api->constants[rng_below(rng, api->constant_count)].value;
    if (dice < 55)
        return rng_below(rng, 4);
    if (dice < 75)
        return rng_below(rng, 17);
    if (dice < 80)
        return 0 - (uint64_t)rng_scaled(rng, 4) - 1;
    return dice < 95 ? rng_scaled(rng, 12) : invent_boundary(rng, width);
}

// Only the first and the last can be sentinels.
static uint64_t any_enumerator(struct rng *rng, const struct type *type)
{
    const struct member *names = type->members->items;
    uint32_t last = type->members->count - 1;
    uint32_t picked = rng_below(rng, last + 1);
    if ((picked == 0 || picked == last) && type_is_sentinel(type, names[picked].value))
        picked = 1 + rng_below(rng, last - 1);
    return (uint64_t)names[picked].value;
}

void invent_integer(struct rng *rng, const struct api *api, struct value *value, bool tame)
{
    const struct members *names = value->type->kind == TYPE_ENUM ? value->type->members : NULL;
    if (!names || !names->count) {
        value_set_int(value, tame ? 1 : any_integer(rng, api, value_width(value)));
        return;
    }
    bool is_set = !tame && family_is_flags(value->type);
    // The empty set is often the usual one, and seldom has a name.
    uint64_t bits = is_set && rng_percent(rng, 35) ? 0 : any_enumerator(rng, value->type);
    while (is_set && bits && rng_percent(rng, 45))
        bits |= any_enumerator(rng, value->type);
    // Fixed, because an edit of the payload would rarely land on another enumerator.
    value_set_fixed(value, bits);
}

bool invent_from_family(struct rng *rng, struct api *api, struct value *value,
                        const struct usage *usage)
{
    uint64_t bits;
    if (!usage || !usage->owner || value->type->kind != TYPE_INT ||
        !family_draw(api, rng, usage->owner, usage->name, value->type, &bits))
        return false;
    value_set_int(value, bits);
    return true;
}

static long double any_float(struct rng *rng)
{
    static const double usual[] = {0, 1, -1, 0.5, 2, 0.1, 2.2, 100, 255, 65535};
    static const double extreme[] = {DBL_MAX, -DBL_MAX, DBL_MIN,  FLT_MAX,   2147483648.0,
                                     -0.0,    1e-9,     INFINITY, -INFINITY, NAN};
    uint32_t dice = rng_below(rng, 100);
    if (dice < 35)
        return PICK(rng, usual);
    if (dice < 70)
        return rng_below(rng, 1001) / 1000.0;
    return dice < 94 ? ((double)rng_scaled(rng, 16) - 8) / 4 : PICK(rng, extreme);
}

void invent_float(struct rng *rng, struct arena *arena, struct value *value, bool tame)
{
    struct number_format format = number_format_of(value->type);
    uint8_t bytes[64] = {0};
    uint32_t size = MIN_OF(value->type->size, sizeof bytes);
    if (format.size && format.is_float) {
        for (uint32_t offset = 0; offset < size; offset += format.size)
            number_store_float(format, tame ? 1 : any_float(rng), bytes + offset);
    } else {
        for (uint32_t i = 0, used = tame ? 0 : rng_below(rng, size + 1); i < used; i++)
            bytes[i] = (uint8_t)rng_next(rng);
    }
    value_set_bytes(value, arena, bytes, size);
}

struct word invent_word(struct rng *rng, const struct api *api)
{
    static const char *const words[] = {
        "a",    "b",    "key",  "name",  "0",   "1",  "-1",  "42",    "0.5", "1e9",
        "0x10", "true", "null", "\"a\"", "[1]", "{}", "(a)", "<a>",   "a=1", "a,b",
        "a b",  "a/b",  "a.b",  "a:1",   "\\n", "\n", "*",   "UTF-8", "en",  "\xc3\xa9",
    };
    const struct dictionary *given = &api->given_words, *own = &api->own_words;
    if (given->count && rng_percent(rng, 50))
        return given->words[rng_below(rng, given->count)];
    if (own->count && rng_percent(rng, 50))
        return own->words[rng_below(rng, own->count)];
    // Few constants are strings, so it takes several tries to meet one.
    for (int tries = 0; tries < 4 && api->constant_count; tries++) {
        const char *text = api->constants[rng_below(rng, api->constant_count)].text;
        if (text)
            return word_of(text);
    }
    return word_of(PICK(rng, words));
}

static uint32_t append_word(uint8_t *out, uint32_t size, struct word word)
{
    uint32_t taken = MIN_OF(word.size, INVENTED_SIZE - size);
    memcpy(out + size, word.bytes, taken);
    return size + taken;
}

uint32_t invent_bytes(struct rng *rng, const struct api *api, const char *name, bool is_text,
                      uint8_t out[INVENTED_SIZE])
{
    static const char *const modes[] = {"r", "w", "a", "rb", "wb", "r+", "w+"};
    if (is_text && name_means(name, MEANING_MODE) && rng_percent(rng, 90))
        return append_word(out, 0, word_of(PICK(rng, modes)));
    uint32_t size = 0;
    if (rng_percent(rng, is_text ? 65 : 25)) {
        do
            size = append_word(out, size, invent_word(rng, api));
        while (rng_percent(rng, 20));
        return size;
    }
    size = rng_scaled(rng, is_text ? 5 : 8);
    bool is_sparse = rng_percent(rng, 40);
    for (uint32_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)(is_sparse ? rng_scaled(rng, 4) : rng_next(rng));
        out[i] = is_text ? (uint8_t)(' ' + rng_below(rng, 95)) : byte;
    }
    return size;
}
