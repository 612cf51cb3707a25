#include "base/words.h"

#include "base/buffer.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#define SHELL_SAFE "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

void words_add(struct arena *arena, struct words *words, const char *word)
{
    ARENA_PUSH(arena, words->items, words->count, word);
}

void words_add_all(struct arena *arena, struct words *words, const struct words *more)
{
    for (size_t i = 0; i < more->count; i++)
        words_add(arena, words, more->items[i]);
}

bool words_contain(const struct words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return true;
    return false;
}

bool words_split(struct arena *arena, struct words *words, const char *text)
{
    char *out = arena_alloc(arena, strlen(text) + 1);
    char quote = 0;
    while (*text) {
        if (isspace((unsigned char)*text)) {
            text++;
            continue;
        }
        words_add(arena, words, out);
        for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else if (*text == '\\' && quote != '\'' && text[1])
                *out++ = *++text;
            else
                *out++ = *text;
        }
        out++;
    }
    return !quote;
}

const char *words_join(struct arena *arena, const struct words *words, const char *separator)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < words->count; i++)
        buffer_format(&joined, "%s%s", i ? separator : "", words->items[i]);
    const char *text = arena_format(arena, "%s", buffer_text(&joined));
    buffer_free(&joined);
    return text;
}

bool words_match(const char *word, const char *globs)
{
    for (size_t length; (length = strcspn(globs, " ")); globs += length + (globs[length] == ' ')) {
        char glob[64] = {0};
        memcpy(glob, globs, MIN_OF(length, sizeof glob - 1));
        if (fnmatch(glob, word, 0) == 0)
            return true;
    }
    return false;
}

const char *words_quote(struct arena *arena, const char *word)
{
    if (*word && !word[strspn(word, SHELL_SAFE)])
        return word;
    char *quoted = arena_alloc(arena, 4 * strlen(word) + 3), *end = quoted;
    *end++ = '\'';
    for (; *word; word++) {
        if (*word == '\'')
            end = stpcpy(end, "'\\'");
        *end++ = *word;
    }
    *end = '\'';
    return quoted;
}

const char *words_for_shell(struct arena *arena, const struct words *words)
{
    struct words quoted = {0};
    for (size_t i = 0; i < words->count; i++)
        words_add(arena, &quoted, words_quote(arena, words->items[i]));
    return words_join(arena, &quoted, " ");
}
