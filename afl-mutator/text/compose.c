#include "afl-mutator/text/compose.h"

#include "prog/generate/invent.h"

#include <ctype.h>
#include <string.h>

#define FRESH_WEIGHT 0.02 // Of a name that the program lacks, beside squared agreements.

enum {
    MOST_ADDED = 24, // Tokens, while it looks for a way back into the old text.
    MOST_SKIPPED = 24,
    MOST_MENTIONS = 48,
    SHORT_NAME = 2, // A longer one may be the library's own.
    DONORS = 6,     // That are searched for a passage.
    // Weights of a next token:
    USED_WEIGHT = 3,
    VALUE_WEIGHT = 12,
};

// A text, and its tokens.
struct reading {
    struct word text;
    uint32_t count;
    struct lexeme lexemes[MOST_LEXEMES];
};

struct mention {
    struct word name;
    uint32_t role;
};

struct composer {
    const struct language *language;
    const struct api *api;
    struct rng *rng;
    struct buffer *out;
    struct cursor cursor; // After `out`.
    struct reading old, neighbour, donor;
    uint32_t cut; // The first of the old tokens that is not in `out`.
    uint16_t cut_depth;
    struct mention mentions[MOST_MENTIONS]; // The names in the neighbour, and in `out`.
    uint32_t mention_count;
};

static void read_text(const struct language *language, struct word text, struct reading *reading)
{
    reading->text = text;
    reading->count = language_read(language, text, reading->lexemes);
}

static struct word spelling(const struct reading *reading, uint32_t i)
{
    const struct lexeme *lexeme = &reading->lexemes[i];
    return (struct word){reading->text.bytes + lexeme->start, lexeme->end - lexeme->start};
}

static void pass(struct composer *composer, uint16_t token, struct word text)
{
    if (token_is_name(token) && composer->mention_count < MOST_MENTIONS)
        composer->mentions[composer->mention_count++] =
            (struct mention){text, language_role(&composer->cursor)};
    language_advance(composer->language, &composer->cursor, token);
}

static void put(struct composer *composer, uint16_t token, struct word text)
{
    if (composer->out->size)
        buffer_append(composer->out, " ", 1);
    buffer_append(composer->out, text.bytes, text.size);
    pass(composer, token, text);
}

// Empty if the text has no such token.
static struct word any_of_kind(struct rng *rng, const struct reading *reading, uint16_t token)
{
    struct word picked = {0};
    uint32_t total = 0;
    for (uint32_t i = 0; i < reading->count; i++)
        if (rng_takes(rng, &total, reading->lexemes[i].token == token))
            picked = spelling(reading, i);
    return picked;
}

static bool read_any(struct composer *composer, const struct dictionary *texts)
{
    if (texts->count)
        read_text(composer->language, texts->words[rng_below(composer->rng, texts->count)],
                  &composer->donor);
    return texts->count;
}

// Drawn by a token first, or the commonest sort of sentence would crowd out the rest.
static bool read_donor(struct composer *composer)
{
    const struct language *language = composer->language;
    return read_any(composer,
                    &language->texts_with[rng_below(composer->rng, language->token_count)]) ||
           read_any(composer, &language->texts);
}

// A name means something only if the program has defined it in a fitting role, or the library has.
static struct word any_name(struct composer *composer, uint16_t token)
{
    static const char *const fresh[] = {"b", "c", "d"};
    struct rng *rng = composer->rng;
    struct word name = rng_percent(rng, 35) ? invent_word(rng, composer->api) : (struct word){0};
    if (!name.size || !isalpha(*name.bytes) || memchr(name.bytes, ' ', name.size))
        name = token == TOKEN_CAPITALISED || !composer->mention_count
                   ? composer->language->tokens[token].text
                   : word_of(PICK(rng, fresh));
    uint32_t role = language_role(&composer->cursor), total = (uint32_t)(1000 * FRESH_WEIGHT);
    for (uint32_t i = 0; i < composer->mention_count; i++) {
        double agreement = language_agreement(composer->language, composer->mentions[i].role, role);
        if (rng_takes(rng, &total, 1 + (uint32_t)(1000 * agreement * agreement)))
            name = composer->mentions[i].name;
    }
    return name;
}

static void put_value(struct composer *composer, uint16_t token)
{
    static const char *const numbers[] = {"0",    "1",       "1",           "2",
                                          "3",    "10",      "255",         "0.5",
                                          "1e99", "0x1f",    "2147483648",  "9223372036854775807",
                                          "4096", "1.2.3.4", "1:2:3:4:5:6", "1::2"};
    struct rng *rng = composer->rng;
    if (token_is_name(token)) {
        put(composer, token, any_name(composer, token));
        return;
    }
    if (token == TOKEN_NUMBER) {
        put(composer, token, word_of(rng_percent(rng, 40) ? "1" : PICK(rng, numbers)));
        return;
    }
    struct word quote = {composer->language->tokens[token].text.bytes, 1};
    struct word inside =
        rng_percent(rng, 50) ? any_name(composer, TOKEN_NAME) : invent_word(rng, composer->api);
    put(composer, token, quote);
    buffer_append(composer->out, inside.bytes, inside.size);
    buffer_append(composer->out, quote.bytes, quote.size);
}

static void put_token(struct composer *composer, uint16_t token)
{
    if (token_is_value(token))
        put_value(composer, token);
    else
        put(composer, token, composer->language->tokens[token].text);
}

// A context that has not been swept knows only a few of its tokens.
static const struct context *pick_context(struct composer *composer, uint32_t loose_percent)
{
    const struct context *context = language_context(composer->language, &composer->cursor);
    return context && !rng_percent(composer->rng, loose_percent)
               ? context
               : &composer->language->after[composer->cursor.last];
}

// To wind up, it prefers values and closes brackets.
static uint32_t weight_of(const struct composer *composer, const struct context *context,
                          uint16_t token, bool winds_up)
{
    int bracket = language_bracket(composer->language, token);
    if (token == TOKEN_LINE || token == TOKEN_CAPITALISED || token == TOKEN_DOUBLE_QUOTED)
        return 1;
    if (bracket < 0 && !composer->cursor.depth)
        return 0;
    bool must_close = composer->cursor.depth > composer->cut_depth;
    if (token_is_value(token) || (bracket < 0 && must_close))
        return (token == TOKEN_NAME || bracket ? 3 : 1) * VALUE_WEIGHT * (winds_up ? 4 : 1);
    return token_set_has(&context->used, token) ? 2 * USED_WEIGHT : winds_up ? 2 : 4;
}

// False if nothing is known to follow.
static bool step(struct composer *composer, bool winds_up)
{
    const struct language *language = composer->language;
    const struct context *context = pick_context(composer, 8);
    uint16_t picked = TOKEN_START;
    uint32_t total = 0;
    for (size_t i = 0; i < COUNT_OF(context->follows.bits); i++) {
        for (uint64_t bits = context->follows.bits[i]; bits; bits &= bits - 1) {
            uint16_t token = (uint16_t)(64 * i + (unsigned)__builtin_ctzll(bits));
            if (language_allows(language, context, token) &&
                rng_takes(composer->rng, &total, weight_of(composer, context, token, winds_up)))
                picked = token;
        }
    }
    if (picked)
        put_token(composer, picked);
    return picked;
}

// Where the donor was in the same context, or has a keyword that may come next; else its end.
static uint32_t find_passage(struct composer *composer)
{
    const struct language *language = composer->language;
    const struct context *context = pick_context(composer, 0);
    const struct reading *donor = &composer->donor;
    struct cursor cursor = {0};
    uint32_t picked = donor->count, total = 0;
    for (uint32_t i = 0; i < donor->count; i++) {
        uint16_t token = donor->lexemes[i].token;
        bool is_alike = cursor.last == composer->cursor.last;
        uint32_t weight = is_alike && cursor.keyword == composer->cursor.keyword ? 8 : 0;
        if (!weight && language_allows(language, context, token))
            weight = language->tokens[token].is_keyword ? 4 : is_alike;
        if (rng_takes(composer->rng, &total, weight))
            picked = i;
        language_advance(language, &cursor, token);
    }
    return picked;
}

// The name that a passage has been given for one of its own, or else a new choice.
static struct word rename_in(struct composer *composer, const struct reading *source,
                             uint32_t first, uint32_t i, uint32_t first_mention)
{
    struct word name = spelling(source, i);
    for (uint32_t j = first, mention = first_mention; j < i && mention < composer->mention_count;
         j++) {
        struct word earlier = spelling(source, j);
        if (earlier.size == name.size && memcmp(earlier.bytes, name.bytes, name.size) == 0 &&
            rng_percent(composer->rng, 70))
            return composer->mentions[mention].name;
        mention += token_is_name(source->lexemes[j].token);
    }
    return any_name(composer, source->lexemes[i].token);
}

// Whole brackets are copied.
static void copy_passage(struct composer *composer, const struct reading *source, uint32_t first,
                         uint32_t least)
{
    uint32_t first_mention = composer->mention_count;
    uint32_t longest = !first_mention                   ? 0
                       : rng_percent(composer->rng, 75) ? SHORT_NAME
                                                        : rng_below(composer->rng, 2) * UINT32_MAX;
    int depth = 0;
    for (uint32_t i = first; i < source->count && (i < first + least || depth > 0); i++) {
        uint16_t token = source->lexemes[i].token;
        depth += language_bracket(composer->language, token);
        if (depth < 0)
            return;
        struct word text = spelling(source, i);
        bool is_renamed = token_is_name(token) && text.size <= longest;
        put(composer, token,
            is_renamed ? rename_in(composer, source, first, i, first_mention) : text);
    }
}

static bool borrow(struct composer *composer)
{
    struct rng *rng = composer->rng;
    for (int tries = 0; tries < DONORS && read_donor(composer); tries++) {
        uint32_t first = find_passage(composer);
        if (first == composer->donor.count)
            continue;
        copy_passage(composer, &composer->donor, first,
                     rng_percent(rng, 40) ? MOST_LEXEMES : 1 + rng_scaled(rng, 4));
        return true;
    }
    return false;
}

static bool may_end(struct composer *composer)
{
    const struct context *context = language_context(composer->language, &composer->cursor);
    uint32_t percent = context && context->can_end                                ? 85
                       : composer->language->after[composer->cursor.last].can_end ? 30
                                                                                  : 2;
    return !composer->cursor.depth && rng_percent(composer->rng, percent);
}

// Goes on with the old text from its nearest token that fits, mostly. False if none does.
static bool rejoin(struct composer *composer)
{
    const struct language *language = composer->language;
    const struct reading *old = &composer->old;
    const struct context *context = pick_context(composer, 15);
    int depth = composer->cut_depth;
    uint32_t i = composer->cut;
    for (; i < MIN_OF(old->count, composer->cut + MOST_SKIPPED); i++) {
        const struct lexeme *lexeme = &old->lexemes[i];
        // A value that may stand anywhere, as an alias does, says little.
        if (depth == composer->cursor.depth && language_allows(language, context, lexeme->token) &&
            rng_percent(composer->rng,
                        token_is_value(lexeme->token) && i > composer->cut ? 30 : 80)) {
            put(composer, lexeme->token,
                (struct word){old->text.bytes + lexeme->start, old->text.size - lexeme->start});
            return true;
        }
        depth += language_bracket(language, lexeme->token);
    }
    return i == old->count && may_end(composer);
}

// Often at the end of what is accepted, and else more often late than early, as what comes first
// tends to be needed by the rest.
static uint32_t pick_cut(struct composer *composer, uint32_t viable)
{
    const struct reading *old = &composer->old;
    uint32_t most = 0, dice = rng_below(composer->rng, 100);
    while (most < old->count && old->lexemes[most].end <= viable)
        most++;
    if (dice < 25)
        return most;
    uint32_t back = dice < 55 ? rng_scaled(composer->rng, 4) : rng_below(composer->rng, most + 1);
    return most - MIN_OF(back, most);
}

static void keep_start(struct composer *composer, uint32_t cut)
{
    const struct reading *neighbour = &composer->neighbour;
    composer->mention_count = 0;
    composer->cursor = (struct cursor){0};
    for (uint32_t i = 0; i < neighbour->count; i++)
        pass(composer, neighbour->lexemes[i].token, spelling(neighbour, i));
    composer->cursor = (struct cursor){0};
    for (uint32_t i = 0; i < cut; i++)
        pass(composer, composer->old.lexemes[i].token, spelling(&composer->old, i));
    composer->out->size = 0;
    if (cut)
        buffer_append(composer->out, composer->old.text.bytes, composer->old.lexemes[cut - 1].end);
    composer->cut = cut;
    composer->cut_depth = composer->cursor.depth;
}

// One value becomes another of its kind, and all else stays. False if there is none.
static bool respell(struct composer *composer)
{
    const struct reading *old = &composer->old;
    uint32_t picked = 0, total = 0;
    for (uint32_t i = 0; i < old->count; i++)
        if (rng_takes(composer->rng, &total, token_is_value(old->lexemes[i].token) ? i + 4 : 0))
            picked = i;
    if (!total)
        return false;
    const struct lexeme *lexeme = &old->lexemes[picked];
    struct word other = {0};
    if (rng_percent(composer->rng, 35) && read_donor(composer))
        other = any_of_kind(composer->rng, &composer->donor, lexeme->token);
    else if (token_is_name(lexeme->token) && rng_percent(composer->rng, 75))
        other = invent_word(composer->rng, composer->api);
    keep_start(composer, picked);
    if (other.size)
        put(composer, lexeme->token, other);
    else
        put_value(composer, lexeme->token);
    buffer_append(composer->out, old->text.bytes + lexeme->end, old->text.size - lexeme->end);
    return true;
}

// Where some sentence of a text starts, or with `is_end` where one ends.
static uint32_t pick_border(struct composer *composer, const struct reading *text, bool is_end)
{
    uint32_t picked = is_end ? text->count : 0, total = 1 + 2 * is_end;
    for (uint32_t i = 0; i + 1 < text->count; i++)
        if (rng_takes(composer->rng, &total,
                      text->lexemes[i].token == composer->language->separator))
            picked = i + !is_end;
    return picked;
}

static bool add_sentence(struct composer *composer)
{
    const struct reading *old = &composer->old, *donor = &composer->donor;
    uint16_t separator = composer->language->separator;
    if (!separator || !read_donor(composer))
        return false;
    uint32_t cut = pick_border(composer, old, true), first = pick_border(composer, donor, false),
             end = first;
    while (end < donor->count &&
           (donor->lexemes[end].token != separator || rng_percent(composer->rng, 30)))
        end++;
    keep_start(composer, cut);
    put_token(composer, separator);
    copy_passage(composer, donor, first, end - first);
    uint32_t rest = cut < old->count ? old->lexemes[cut].start : old->text.size;
    buffer_append(composer->out, old->text.bytes + rest, old->text.size - rest);
    return true;
}

// The text gets a definition before it, and takes over its names.
static bool add_definition(struct composer *composer)
{
    const struct language *language = composer->language;
    if (!language->separator || !read_any(composer, &language->definitions))
        return false;
    uint32_t first = pick_border(composer, &composer->old, false);
    keep_start(composer, 0);
    copy_passage(composer, &composer->donor, 0, MOST_LEXEMES);
    put_token(composer, language->separator);
    copy_passage(composer, &composer->old, first, MOST_LEXEMES);
    return true;
}

void compose(const struct language *language, const struct api *api, struct rng *rng,
             struct source_text source, struct buffer *out)
{
    static struct composer composer; // Too large to clear each time.
    composer.language = language;
    composer.api = api;
    composer.rng = rng;
    composer.out = out;
    read_text(language, source.text, &composer.old);
    read_text(language, source.neighbour, &composer.neighbour);
    uint32_t dice = rng_below(rng, 100);
    if (dice < 12   ? respell(&composer)
        : dice < 34 ? add_sentence(&composer)
                    : dice < 44 && add_definition(&composer))
        return;
    keep_start(&composer, pick_cut(&composer, source.viable));
    if (dice >= 70 || !borrow(&composer))
        for (uint32_t left = 1 + rng_scaled(rng, 3); left > 0 && step(&composer, false); left--)
            continue;
    for (uint32_t added = 0; added < MOST_ADDED && !rejoin(&composer); added++)
        if (!(rng_percent(rng, 10) && borrow(&composer)) && !step(&composer, true))
            break;
}
