#include "api/lexicon.h"

#include "api/names.h"
#include "base/words.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_NAME = 128,
};

// Lists are parted by spaces.
static const struct entry {
    // A name needs one of these words. "*len" also matches the end of a word, as in "buflen".
    const char *words;
    const char *globs;  // Or it matches one of these, as it is written or in lower case.
    enum meaning also;  // Or it has this narrower meaning.
    const char *unless; // It must have none of these words.
} entries[] = {
#define MEANING(name, ...) [MEANING_##name] = {__VA_ARGS__},
#include "api/meanings.def"
};

static bool is_among(const char *word, size_t length, const char *words)
{
    while (*words) {
        bool as_ending = *words == '*';
        words += as_ending;
        size_t size = (size_t)(strchrnul(words, ' ') - words);
        if ((length == size || (as_ending && length > size)) &&
            strncasecmp(word + length - size, words, size) == 0)
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

static bool has_any(const char *name, const char *words)
{
    for (size_t length; words && (length = name_next_word(&name)); name += length)
        if (is_among(name, length, words))
            return true;
    return false;
}

static bool matches_any(const char *name, const char *globs)
{
    struct arena arena = {0};
    char *lower = arena_format(&arena, "%s", name);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    bool matches = words_match(name, globs) || words_match(lower, globs);
    arena_free(&arena);
    return matches;
}

static bool words_mean(const char *name, enum meaning meaning)
{
    const struct entry *entry = &entries[meaning];
    return (has_any(name, entry->words) || (entry->globs && matches_any(name, entry->globs)) ||
            (entry->also && words_mean(name, entry->also))) &&
           !has_any(name, entry->unless);
}

// The class and the signature of a C++ function say nothing of what it does.
bool name_means(const char *name, enum meaning meaning)
{
    if (!strpbrk(name, ":("))
        return words_mean(name, meaning);
    const char *own = name_own_part(name);
    char words[LONGEST_NAME];
    snprintf(words, sizeof words, "%.*s", (int)name_stem_size(own), own);
    return words_mean(*own == '~' ? "delete" : name_is_constructor(name) ? "new" : words, meaning);
}
