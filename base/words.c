#include "base/words.h"

#include "base/buffer.h"

#include <ctype.h>
#include <string.h>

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
