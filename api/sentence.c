#include "api/sentence.h"

#include "api/names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    LIMIT_GAP = 6,
    LIMIT_QUOTE = 300,
};

static bool ends_sentence(const char *text, size_t at)
{
    static const char *const abbreviations[] = {"e.g", "i.e", " eg", "(eg", " ie",
                                                "(ie", " vs", " cf", "."};
    if (!text[at + 1] || text[at + 1] == '\n')
        return true;
    if (!strchr(".!?", text[at]) || text[at + 1] != ' ')
        return false;
    for (size_t i = 0; i < COUNT_OF(abbreviations); i++) {
        size_t size = strlen(abbreviations[i]);
        if (at >= size && strncasecmp(text + at - size, abbreviations[i], size) == 0)
            return false;
    }
    return true;
}

size_t sentence_size(const char *text)
{
    size_t size = *text != 0;
    while (size && !ends_sentence(text, size - 1))
        size++;
    return size;
}

size_t sentence_cut(const char *text, size_t limit)
{
    size_t sentence = 0, word = 0;
    for (size_t at = 0; at < limit && text[at]; at++) {
        sentence = ends_sentence(text, at) ? at + 1 : sentence;
        word = text[at] == ' ' ? at : word;
    }
    return sentence ? sentence : word;
}

static size_t token_size(const char *text, bool may_have_sign)
{
    size_t size = may_have_sign && text[0] == '-' && isdigit((unsigned char)text[1]);
    for (;; size++) {
        size += strspn(text + size, IDENTIFIER_CHARACTERS);
        bool is_fraction = size && text[size] == '.' && isdigit((unsigned char)text[size - 1]) &&
                           isdigit((unsigned char)text[size + 1]);
        bool is_contraction = size && text[size] == '\'' && text[size + 1] == 't';
        if (!is_fraction && !is_contraction)
            return size ? size : 1;
    }
}

static void split(struct sentence *sentence)
{
    const char *text = sentence->text;
    sentence->count = 0;
    for (size_t at = 0; at < sentence->size && sentence->count < LIMIT_SENTENCE_WORDS;) {
        const char *before = at ? &text[at - 1] : " ";
        size_t size = token_size(text + at, strchr(" `([", *before) != NULL);
        if (!strchr(" `\"", text[at]))
            sentence->words[sentence->count++] =
                (struct token){text + at, (uint32_t)size, *before == '`'};
        at += size;
    }
}

bool sentence_next(struct sentence *sentence)
{
    const struct function *function = sentence->function;
    while (!sentence->rest || !*(sentence->rest += strspn(sentence->rest, " \n"))) {
        if (sentence->texts_begun > function->param_count)
            return false;
        uint32_t index = sentence->texts_begun++;
        sentence->owner = index < function->param_count ? (int)index : -1;
        sentence->rest = sentence->owner < 0 ? function->doc : function->params[index].doc;
    }
    sentence->text = sentence->rest;
    sentence->size = sentence_size(sentence->text);
    sentence->rest += sentence->size;
    split(sentence);
    return true;
}

static bool is_like(const struct token *word, const char *choice, size_t size)
{
    bool is_open = size > 1 && choice[size - 1] == '*', is_inner = is_open && *choice == '*';
    size -= (size_t)is_open + is_inner;
    if (word->size < size || (!is_open && word->size != size))
        return false;
    for (size_t at = 0; at <= (is_inner ? word->size - size : 0); at++)
        if (strncasecmp(word->text + at, choice + is_inner, size) == 0)
            return true;
    return false;
}

// The choices end at a space.
static bool is_among(const struct token *word, const char *choices)
{
    for (const char *end = choices;; choices = ++end) {
        while (*end && *end != '|' && *end != ' ')
            end++;
        if (is_like(word, choices, (size_t)(end - choices)))
            return true;
        if (*end != '|')
            return false;
    }
}

static bool match_from(const struct sentence *sentence, int at, const char *part, int captured,
                       struct match *match)
{
    match->end = at;
    if (!*part)
        return true;
    const char *rest = strchrnul(part, ' ');
    rest += *rest == ' ';
    const struct token *word = at < sentence->count ? &sentence->words[at] : NULL;
    switch (*part) {
    case '^':
        return at == 0 && match_from(sentence, at, rest, captured, match);
    case '$':
        return (!word || (at + 1 == sentence->count && is_among(word, ".|!"))) &&
               match_from(sentence, at, rest, captured, match);
    case '~':
        for (int to = at; to <= at + LIMIT_GAP && to < sentence->count; to++) {
            if (match_from(sentence, to, rest, captured, match))
                return true;
            if (*sentence->words[to].text == ';')
                break;
        }
        return false;
    case '#':
        match->captures[captured] = word;
        return word && strchr(IDENTIFIER_CHARACTERS, word->text[word->size - 1]) &&
               match_from(sentence, at + 1, rest, captured + 1, match);
    case '?':
        return (word && is_among(word, part + 1) &&
                match_from(sentence, at + 1, rest, captured, match)) ||
               match_from(sentence, at, rest, captured, match);
    default:
        return word && is_among(word, part) && match_from(sentence, at + 1, rest, captured, match);
    }
}

bool sentence_matches(const struct sentence *sentence, int start, const char *pattern,
                      struct match *match)
{
    *match = (struct match){.start = start};
    return match_from(sentence, start, pattern, 0, match);
}

bool sentence_has(const struct sentence *sentence, const char *pattern)
{
    struct match match;
    for (int start = 0; start < sentence->count; start++)
        if (sentence_matches(sentence, start, pattern, &match))
            return true;
    return false;
}

int sentence_param(const struct sentence *sentence, const struct token *word)
{
    if (!word->is_code && is_among(word, "a|an|as|at|be|by|if|in|is|it|of|on|or|out|to|from|this"))
        return -1;
    int found = -1;
    for (uint32_t i = 0; i < sentence->function->param_count; i++) {
        const char *name = sentence->function->params[i].name;
        name += strspn(name, "_");
        if (strlen(name) == word->size && strncasecmp(name, word->text, word->size) == 0 &&
            (found < 0 || strncmp(name, word->text, word->size) == 0))
            found = (int)i;
    }
    return found;
}

const char *sentence_quote(struct arena *arena, const struct sentence *sentence)
{
    const char *name = sentence->owner < 0 ? "" : sentence->function->params[sentence->owner].name;
    bool is_long = sentence->size > LIMIT_QUOTE;
    size_t size = is_long ? sentence_cut(sentence->text, LIMIT_QUOTE) : sentence->size;
    return arena_format(arena, "%s%s%.*s%s", name, *name ? ": " : "", (int)size, sentence->text,
                        is_long ? " ..." : "");
}
