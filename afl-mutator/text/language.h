// What is known of a language that the library reads: its tokens, and which may follow which.
//
// A parser's state is stood in for by a context: the last token, the last keyword, and the open
// bracket. A closing bracket brings back the keyword from before the opening one.
#ifndef AFL_MUTATOR_TEXT_LANGUAGE_H
#define AFL_MUTATOR_TEXT_LANGUAGE_H

#include "api/api.h"
#include "base/table.h"

enum {
    MOST_TOKENS = 448,
    LONGEST_TOKEN = 24,
    MOST_BRACKETS = 12,
    ROLE_PAIRS = 1 << 16,
    MOST_LEXEMES = 512, // That are read of one text.
};

// Every language has these. Each but the first two stands for all of its kind.
enum plain_token {
    TOKEN_START,
    TOKEN_LINE,
    TOKEN_NAME,
    TOKEN_CAPITALISED,
    TOKEN_NUMBER,
    TOKEN_SINGLE_QUOTED,
    TOKEN_DOUBLE_QUOTED,
    PLAIN_TOKENS,
};

struct token {
    struct word text;
    bool is_keyword;
    bool is_reserved; // It is plain, or has been refused where a name was not.
};

struct token_set {
    uint64_t bits[MOST_TOKENS / 64];
};

// Where a reader stands. A zeroed one is at the start.
struct cursor {
    uint16_t keyword, last, before_last;
    uint16_t depth;
    struct {
        uint16_t token, keyword;
    } brackets[MOST_BRACKETS];
};

struct context {
    struct token_set follows; // Those that the library has accepted here,
    struct token_set used;    // and those that it has in a text that worked.
    bool can_end;
};

// A token as it stands in a text.
struct lexeme {
    uint32_t start, end;
    uint16_t token;
};

struct language {
    struct arena *arena;
    struct token tokens[MOST_TOKENS];
    uint16_t token_count;
    struct table by_text;              // Tokens, whatever their case.
    struct table contexts;             // By language_key.
    struct context after[MOST_TOKENS]; // All contexts with the same last token, together.
    // Texts that were accepted: all, those with each token, and those that work only once, as they
    // define something.
    struct dictionary texts, texts_with[MOST_TOKENS], definitions;
    // By the hash of two roles: how often a text that worked had names in both, and the same name.
    struct {
        uint16_t met, agreed;
    } role_pairs[ROLE_PAIRS];
    uint16_t separator; // The mark after which all may follow that may come first, or TOKEN_START.
};

static inline bool token_set_has(const struct token_set *set, uint16_t token)
{
    return set->bits[token / 64] >> token % 64 & 1;
}

static inline void token_set_add(struct token_set *set, uint16_t token)
{
    set->bits[token / 64] |= UINT64_C(1) << token % 64;
}

static inline bool token_is_name(uint16_t token)
{
    return token == TOKEN_NAME || token == TOKEN_CAPITALISED;
}

static inline bool token_is_value(uint16_t token)
{
    return token >= TOKEN_NAME && token < PLAIN_TOKENS;
}

// It has the plain tokens, and each single mark.
void language_open(struct language *language, struct arena *arena);
void language_close(struct language *language);
bool language_has_token(const struct language *language, struct word text);
// Does nothing if it is there already, or there is no room.
void language_add_token(struct language *language, struct word text);

// 1 for a token that opens a bracket, -1 for one that closes one, and else 0.
int language_bracket(const struct language *language, uint16_t token);
void language_advance(const struct language *language, struct cursor *cursor, uint16_t token);
uint64_t language_key(const struct language *language, const struct cursor *cursor);
// NULL if nothing is known of it.
const struct context *language_context(const struct language *language,
                                       const struct cursor *cursor);
// Whether a context takes a token as itself. Many keywords and marks may also serve as names.
bool language_allows(const struct language *language, const struct context *context,
                     uint16_t token);

// Splits the start of a text into tokens, and gives their number.
uint32_t language_read(const struct language *language, struct word text,
                       struct lexeme lexemes[MOST_LEXEMES]);

// Where a name stands, as far as that tells what it is the name of.
uint32_t language_role(const struct cursor *cursor);
// The chance that the names in two roles are the same, from 0 to 1.
double language_agreement(const struct language *language, uint32_t earlier, uint32_t later);

// Keeps a text that is accepted, which must last, and learns from its names if it has worked.
void language_note_text(struct language *language, struct word text, bool has_worked);
void language_note_step(struct language *language, const struct cursor *cursor, uint16_t token,
                        bool has_worked);
void language_note_end(struct language *language, const struct cursor *cursor);

#endif
