#include "afl-mutator/text/language.h"

#include "base/hash.h"

#include <ctype.h>
#include <string.h>

#define OPENERS "([{"
#define CLOSERS ")]}"

enum {
    LONGEST_MARK = 3,
    MOST_NAMES = 24, // Of one text, that are learned from.
};

static uint64_t hash_without_case(struct word text)
{
    uint8_t lower[LONGEST_TOKEN];
    for (uint32_t i = 0; i < text.size; i++)
        lower[i] = (uint8_t)tolower(text.bytes[i]);
    return hash_bytes(lower, text.size, 0);
}

// TOKEN_START if it is none.
static uint16_t find_token(const struct language *language, struct word text)
{
    const struct token *token =
        text.size <= LONGEST_TOKEN ? table_get(&language->by_text, hash_without_case(text)) : NULL;
    return token ? (uint16_t)(token - language->tokens) : TOKEN_START;
}

bool language_has_token(const struct language *language, struct word text)
{
    return find_token(language, text) != TOKEN_START;
}

void language_add_token(struct language *language, struct word text)
{
    if (!text.size || text.size > LONGEST_TOKEN || language->token_count == MOST_TOKENS ||
        language_has_token(language, text))
        return;
    struct token *token = &language->tokens[language->token_count++];
    *token = (struct token){{arena_copy(language->arena, text.bytes, text.size), text.size},
                            .is_keyword = isalpha(*text.bytes)};
    table_put(&language->by_text, hash_without_case(text), token);
}

void language_open(struct language *language, struct arena *arena)
{
    static const char *const plain[PLAIN_TOKENS] = {"", "\n", "zq", "Zq", "1", "'zq'", "\"zq\""};
    language->arena = arena;
    for (language->token_count = 0; language->token_count < PLAIN_TOKENS; language->token_count++) {
        const char *text = plain[language->token_count];
        language->tokens[language->token_count] =
            (struct token){{(const uint8_t *)text, (uint32_t)strlen(text)}, .is_reserved = true};
    }
    for (int mark = '!'; mark <= '~'; mark++)
        if (ispunct(mark) && !strchr("\"'_", mark))
            language_add_token(language, (struct word){&(uint8_t){(uint8_t)mark}, 1});
}

void language_close(struct language *language)
{
    table_free(&language->by_text);
    table_free(&language->contexts);
}

int language_bracket(const struct language *language, uint16_t token)
{
    struct word text = language->tokens[token].text;
    if (text.size != 1)
        return 0;
    return (strchr(OPENERS, *text.bytes) != NULL) - (strchr(CLOSERS, *text.bytes) != NULL);
}

void language_advance(const struct language *language, struct cursor *cursor, uint16_t token)
{
    int bracket = language_bracket(language, token);
    if (bracket > 0 && cursor->depth < MOST_BRACKETS) {
        cursor->brackets[cursor->depth].token = token;
        cursor->brackets[cursor->depth++].keyword = cursor->keyword;
    } else if (bracket < 0 && cursor->depth) {
        cursor->keyword = cursor->brackets[--cursor->depth].keyword;
    } else if (language->tokens[token].is_keyword) {
        cursor->keyword = token;
    }
    cursor->before_last = cursor->last;
    cursor->last = token;
}

// What may follow a value depends on whether it came after a keyword, a mark or another value.
static uint64_t role_of_value(const struct language *language, const struct cursor *cursor)
{
    if (!token_is_value(cursor->last))
        return 0;
    return token_is_value(cursor->before_last)
               ? 1
               : 2 + language->tokens[cursor->before_last].is_keyword;
}

uint64_t language_key(const struct language *language, const struct cursor *cursor)
{
    uint64_t bracket = cursor->depth ? cursor->brackets[cursor->depth - 1].token : 0;
    return hash_number(cursor->last | (uint64_t)cursor->keyword << 16 | bracket << 32 |
                           role_of_value(language, cursor) << 48,
                       0);
}

const struct context *language_context(const struct language *language, const struct cursor *cursor)
{
    return table_get(&language->contexts, language_key(language, cursor));
}

bool language_allows(const struct language *language, const struct context *context, uint16_t token)
{
    const struct token *known = &language->tokens[token];
    return token_set_has(&context->follows, token) &&
           (known->is_reserved || !token_set_has(&context->follows, TOKEN_NAME));
}

static bool is_in_word(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte >= 0x80;
}

static struct lexeme read_word(const struct language *language, struct word text, uint32_t start)
{
    bool is_number = isdigit(text.bytes[start]);
    uint32_t end = start;
    while (end < text.size &&
           (is_in_word(text.bytes[end]) || (is_number && text.bytes[end] == '.')))
        end++;
    uint16_t token = find_token(language, (struct word){text.bytes + start, end - start});
    if (!token)
        token = is_number                    ? TOKEN_NUMBER
                : isupper(text.bytes[start]) ? TOKEN_CAPITALISED
                                             : TOKEN_NAME;
    return (struct lexeme){start, end, token};
}

static struct lexeme read_lexeme(const struct language *language, struct word text, uint32_t start)
{
    uint8_t first = text.bytes[start];
    if (is_in_word(first))
        return read_word(language, text, start);
    const uint8_t *closing = first == '"' || first == '\''
                                 ? memchr(text.bytes + start + 1, first, text.size - start - 1)
                                 : NULL;
    if (closing)
        return (struct lexeme){start, (uint32_t)(closing - text.bytes) + 1,
                               first == '"' ? TOKEN_DOUBLE_QUOTED : TOKEN_SINGLE_QUOTED};
    for (uint32_t size = MIN_OF(LONGEST_MARK, text.size - start); size > 0; size--) {
        uint16_t token = find_token(language, (struct word){text.bytes + start, size});
        if (token)
            return (struct lexeme){start, start + size, token};
    }
    return (struct lexeme){start, start + 1, first == '\n' ? TOKEN_LINE : TOKEN_NAME};
}

uint32_t language_read(const struct language *language, struct word text,
                       struct lexeme lexemes[MOST_LEXEMES])
{
    struct cursor cursor = {0};
    uint32_t count = 0;
    for (uint32_t at = 0; at < text.size && count < MOST_LEXEMES;) {
        if (text.bytes[at] == ' ' || text.bytes[at] == '\t') {
            at++;
            continue;
        }
        struct lexeme lexeme = read_lexeme(language, text, at);
        const struct token *token = &language->tokens[lexeme.token];
        const struct context *context =
            !token->is_reserved ? language_context(language, &cursor) : NULL;
        if (context && token_set_has(&context->follows, TOKEN_NAME))
            lexeme.token = TOKEN_NAME;
        language_advance(language, &cursor, lexeme.token);
        lexemes[count++] = lexeme;
        at = lexeme.end;
    }
    return count;
}

static struct context *obtain_context(struct language *language, const struct cursor *cursor)
{
    return table_obtain(&language->contexts, language_key(language, cursor), language->arena,
                        sizeof(struct context));
}

static void add_step(struct context *context, uint16_t token, bool has_worked)
{
    token_set_add(&context->follows, token);
    if (has_worked)
        token_set_add(&context->used, token);
}

void language_note_step(struct language *language, const struct cursor *cursor, uint16_t token,
                        bool has_worked)
{
    add_step(obtain_context(language, cursor), token, has_worked);
    add_step(&language->after[cursor->last], token, has_worked);
}

void language_note_end(struct language *language, const struct cursor *cursor)
{
    obtain_context(language, cursor)->can_end = language->after[cursor->last].can_end = true;
}

uint32_t language_role(const struct cursor *cursor)
{
    return (uint32_t)cursor->keyword << 2 | (cursor->last == cursor->keyword) << 1 |
           (cursor->depth > 0);
}

static uint32_t pair_of(uint32_t earlier, uint32_t later)
{
    return (earlier * 2053 + later) * UINT32_C(0x9e3779b1) >> 16;
}

double language_agreement(const struct language *language, uint32_t earlier, uint32_t later)
{
    uint32_t pair = pair_of(earlier, later);
    return (language->role_pairs[pair].agreed + 0.5) / (language->role_pairs[pair].met + 1.5);
}

static void note_names(struct language *language, struct word text, const struct lexeme *lexemes,
                       uint32_t count)
{
    struct cursor cursor = {0};
    uint64_t hashes[MOST_NAMES];
    uint32_t roles[MOST_NAMES], names = 0;
    for (uint32_t i = 0; i < count && names < MOST_NAMES; i++) {
        hashes[names] =
            hash_bytes(text.bytes + lexemes[i].start, lexemes[i].end - lexemes[i].start, 0);
        roles[names] = language_role(&cursor);
        language_advance(language, &cursor, lexemes[i].token);
        for (uint32_t j = 0; token_is_name(lexemes[i].token) && j < names; j++) {
            __typeof__(&language->role_pairs[0]) pair =
                &language->role_pairs[pair_of(roles[j], roles[names])];
            pair->agreed += pair->met < UINT16_MAX && hashes[j] == hashes[names];
            pair->met += pair->met < UINT16_MAX;
        }
        names += token_is_name(lexemes[i].token);
    }
}

void language_note_text(struct language *language, struct word text, bool has_worked)
{
    struct lexeme lexemes[MOST_LEXEMES];
    uint32_t count = language_read(language, text, lexemes);
    ARENA_PUSH(language->arena, language->texts.words, language->texts.count, text);
    for (uint32_t i = 0; i < count; i++) {
        struct dictionary *with = &language->texts_with[lexemes[i].token];
        if (!with->count || with->words[with->count - 1].bytes != text.bytes)
            ARENA_PUSH(language->arena, with->words, with->count, text);
    }
    if (has_worked)
        note_names(language, text, lexemes, count);
}
