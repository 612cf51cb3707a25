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

void words_add_once(struct arena *arena, struct words *words, const char *word)
{
    if (!words_contain(words, word))
        words_add(arena, words, word);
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

void words_split_at_nuls(struct arena *arena, struct words *words, const char *text, size_t size)
{
    for (const char *word = text; word < text + size; word += strlen(word) + 1)
        words_add(arena, words, arena_format(arena, "%s", word));
}

const char *words_join(struct arena *arena, const struct words *words, const char *separator)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < words->count; i++)
        buffer_format(&joined, "%s%s", i ? separator : "", words->items[i]);
    return buffer_finish(&joined, arena);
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

// Two question marks could start a trigraph.
static bool is_printable(const char *word)
{
    for (const char *next = word; *next; next++)
        if (*next < ' ' || *next > '~' || (*next == '?' && next[1] == '?'))
            return false;
    return true;
}

static void quote_printable(const char *word, struct buffer *out)
{
    buffer_format(out, "'");
    for (; *word; word++)
        buffer_format(out, *word == '\'' ? "'\\'%c" : "%c", *word);
    buffer_format(out, "'");
}

// A POSIX shell has no escapes of its own for bytes. It drops the newlines that end a command's
// output, so those come from the end of IFS.
static void quote_by_printf(const char *word, struct buffer *out)
{
    size_t length = strlen(word);
    while (length && word[length - 1] == '\n')
        length--;
    buffer_format(out, "\"$(printf '");
    for (size_t i = 0; i < length; i++) {
        bool is_plain = strchr(SHELL_SAFE " ", word[i]) && word[i] != '%' && (i || *word != '-');
        buffer_format(out, is_plain ? "%c" : "\\%03o", (unsigned char)word[i]);
    }
    buffer_format(out, "')");
    for (; word[length]; length++)
        buffer_format(out, "${IFS#??}");
    buffer_format(out, "\"");
}

const char *words_quote(struct arena *arena, const char *word)
{
    if (*word && !word[strspn(word, SHELL_SAFE)])
        return word;
    struct buffer out = {0};
    (is_printable(word) ? quote_printable : quote_by_printf)(word, &out);
    return buffer_finish(&out, arena);
}

const char *words_for_shell(struct arena *arena, const struct words *words)
{
    struct words quoted = {0};
    for (size_t i = 0; i < words->count; i++)
        words_add(arena, &quoted, words_quote(arena, words->items[i]));
    return words_join(arena, &quoted, " ");
}
