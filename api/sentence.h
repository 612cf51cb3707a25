// The sentences of a function's documentation, and patterns of words that match them.
//
// A pattern has parts with spaces between them, and ignores case:
//   a|b    one of these words; "free*" is any that starts so, and "*err*" any that holds it
//   ?a|b   the same, or nothing
//   ~      up to six words of the same clause
//   #      a number or a name, which is captured
//   ^ $    the start and the end of the sentence
#ifndef API_SENTENCE_H
#define API_SENTENCE_H

#include "api/api.h"

enum {
    LIMIT_SENTENCE_WORDS = 128,
    LIMIT_CAPTURES = 2,
};

// A word, a number with its sign, or one mark of punctuation.
struct token {
    const char *text;
    uint32_t size;
    bool is_code; // It was marked up as a name.
};

// Start with `{.function = function}`.
struct sentence {
    const struct function *function;
    const char *text;
    size_t size;
    int owner; // The parameter in whose entry it stands, or -1.
    struct token words[LIMIT_SENTENCE_WORDS];
    int count;
    const char *rest;
    uint32_t texts_begun;
};

struct match {
    int start, end; // In words.
    const struct token *captures[LIMIT_CAPTURES];
};

// Goes through the parameters' entries and then the main text. False after the last.
bool sentence_next(struct sentence *sentence);
// Whether the pattern matches from the word `start`.
bool sentence_matches(const struct sentence *sentence, int start, const char *pattern,
                      struct match *match);
// Whether it matches anywhere.
bool sentence_has(const struct sentence *sentence, const char *pattern);
// The parameter that a word names, or -1.
int sentence_param(const struct sentence *sentence, const struct token *word);
// One line of bounded size, which names the parameter if the sentence is from its entry.
const char *sentence_quote(struct arena *arena, const struct sentence *sentence);
// The size of the first sentence of a text.
size_t sentence_size(const char *text);
// The size of the longest start of `text` within `limit` that ends a sentence, or failing that a
// word.
size_t sentence_cut(const char *text, size_t limit);

#endif
