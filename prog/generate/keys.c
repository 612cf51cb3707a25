#include "prog/generate/keys.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_NAME = 64,
    MOST_STEPS = 3,       // Of a path.
    MOST_SEARCHED = 1024, // Bytes of one text.
};

static bool is_in_name(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte == '-';
}

static uint32_t name_size(struct word text)
{
    uint32_t size = 0;
    while (size < MIN_OF(text.size, LONGEST_NAME) && is_in_name(text.bytes[size]))
        size++;
    return size;
}

// Moves to the start of the next name, and gives its size; 0 if there is none.
static uint32_t seek_name(struct word *text)
{
    for (; text->size && !is_in_name(*text->bytes); text->size--)
        text->bytes++;
    return name_size(*text);
}

static struct word after(struct word text, uint32_t size)
{
    return (struct word){text.bytes + size, text.size - size};
}

static uint32_t weight_of(const struct value *value)
{
    if ((value->kind != VALUE_STRING && value->kind != VALUE_BYTES) ||
        value->type->kind != TYPE_ARRAY || !type_is_byte(value->type->target))
        return 0;
    // A short string is more likely a name.
    return (value->kind == VALUE_STRING ? 4 : 1) * (1 + LONGEST_NAME / (value->count + 8));
}

// Gives a text from one of its names on.
static struct word pick_name(const struct prog *prog, uint32_t end, const struct stmt *except,
                             struct rng *rng)
{
    struct word picked = {0};
    uint32_t total = 0;
    for (uint32_t i = 0; i < end; i++) {
        const struct stmt *load = prog->stmts[i];
        uint32_t weight = load->kind == STMT_LOAD && load != except ? weight_of(&load->value) : 0;
        struct word text = {load->value.bytes,
                            weight ? MIN_OF(load->value.count, MOST_SEARCHED) : 0};
        for (uint32_t size; (size = seek_name(&text)); text = after(text, size))
            if (rng_takes(rng, &total, weight * (isalpha(*text.bytes) ? 4 : 1)))
                picked = text;
    }
    return picked;
}

uint32_t keys_borrow(const struct prog *prog, uint32_t end, const struct stmt *except,
                     struct rng *rng, uint8_t out[INVENTED_SIZE])
{
    static const char separators[] = "....//|:";
    struct word text = pick_name(prog, end, except, rng);
    uint8_t separator = (uint8_t)separators[rng_below(rng, sizeof separators - 1)];
    uint32_t size = 0;
    for (uint32_t step = 0, next; step < MOST_STEPS && (next = seek_name(&text));
         text = after(text, next)) {
        // What lies inside a name need not come right after it.
        if (step && rng_percent(rng, 40))
            continue;
        if (step++)
            out[size++] = separator;
        memcpy(out + size, text.bytes, next);
        size += next;
        if (rng_percent(rng, 70))
            break;
    }
    return size;
}
