#include "afl-mutator/mutations/tokens.h"

#include "prog/generate/invent.h"

#include <ctype.h>
#include <string.h>

static bool is_in_token(const uint8_t *text, uint32_t size, uint32_t at)
{
    return at > 0 && at < size && (isalnum(text[at]) || text[at] == '_') &&
           (isalnum(text[at - 1]) || text[at - 1] == '_');
}

static uint32_t token_end(const uint8_t *text, uint32_t size, uint32_t at)
{
    while (at < size && text[at] == ' ')
        at++;
    at += at < size;
    while (is_in_token(text, size, at))
        at++;
    return at;
}

// From 1 to `most` tokens in a row, or none at the end.
static struct word any_tokens(struct rng *rng, struct word text, uint32_t most)
{
    uint32_t start = rng_below(rng, text.size + 1);
    while (is_in_token(text.bytes, text.size, start))
        start--;
    uint32_t end = start;
    for (uint32_t left = 1 + rng_below(rng, most); left > 0; left--)
        end = token_end(text.bytes, text.size, end);
    return (struct word){text.bytes + start, end - start};
}

static struct word borrow_tokens(struct havoc *havoc)
{
    static const char *const marks[] = {"(", ")", ",",   ";", "=", "*",
                                        "1", "x", "'a'", "+", "<", "(x)"};
    struct rng *rng = havoc->rng;
    uint32_t dice = rng_below(rng, 100);
    if (dice < 15)
        return word_of(PICK(rng, marks));
    struct word source = dice < 25 && havoc->size ? (struct word){havoc->data, havoc->size}
                         : dice < 55 && havoc->other_size
                             ? (struct word){havoc->other, havoc->other_size}
                             : invent_word(rng, havoc->api);
    bool is_whole = (dice >= 55 && !memchr(source.bytes, ' ', source.size)) || rng_percent(rng, 15);
    return is_whole ? source : any_tokens(rng, source, rng_percent(rng, 60) ? 2 : 8);
}

void tokens_edit(struct havoc *havoc)
{
    struct rng *rng = havoc->rng;
    uint8_t added[INVENTED_SIZE + 2];
    struct word old =
        any_tokens(rng, (struct word){havoc->data, havoc->size}, rng_percent(rng, 70) ? 1 : 4);
    uint32_t start = (uint32_t)(old.bytes - havoc->data), size = 0, dice = rng_below(rng, 100);
    if (dice < 25)
        start = havoc->size;
    uint32_t end = start + (dice < 55 ? 0 : old.size);
    if (dice < 88) {
        struct word word = borrow_tokens(havoc);
        word.size = MIN_OF(word.size, INVENTED_SIZE);
        added[size++] = dice < 6 ? ';' : ' ';
        size -= start == 0 || (dice >= 6 && !isalnum(havoc->data[start - 1]));
        memcpy(added + size, word.bytes, word.size);
        size += word.size;
        added[size] = ' ';
        size += end < havoc->size && isalnum(havoc->data[end]);
    }
    if (havoc->size - (end - start) + size > havoc->capacity)
        return;
    memmove(havoc->data + start + size, havoc->data + end, havoc->size - end);
    memcpy(havoc->data + start, added, size);
    havoc->size += size - (end - start);
}
