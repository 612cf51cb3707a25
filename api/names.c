#include "api/names.h"

#include "base/memory.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

static bool is_upper(char c)
{
    return isupper((unsigned char)c);
}

static bool is_lower(char c)
{
    return islower((unsigned char)c);
}

size_t name_next_word(const char **name)
{
    while (**name && !isalpha((unsigned char)**name))
        (*name)++;
    const char *word = *name;
    size_t length = *word ? 1 : 0;
    if (length && is_upper(word[0]) && is_upper(word[1])) {
        // A run of capitals ends before one that starts a word: "XMLParser".
        while (is_upper(word[length]) && !is_lower(word[length + 1]))
            length++;
        return length;
    }
    while (length && is_lower(word[length]))
        length++;
    return length;
}

const char *name_last_word(const char *name)
{
    const char *last = name;
    for (size_t length; (length = name_next_word(&name)); name += length)
        last = name;
    return last;
}

static bool has_word(const char *name, const char *word, size_t size)
{
    for (size_t length; (length = name_next_word(&name)); name += length)
        if (length == size && strncasecmp(name, word, size) == 0)
            return true;
    return false;
}

unsigned name_overlap(const char *a, const char *b)
{
    unsigned shared = 0;
    for (size_t length; (length = name_next_word(&a)); a += length)
        shared += length > 1 && has_word(b, a, length);
    return shared;
}

unsigned name_shared_start(const char *a, const char *b)
{
    unsigned length = 0;
    while (a[length] && tolower((unsigned char)a[length]) == tolower((unsigned char)b[length]))
        length++;
    return length;
}

unsigned name_shared_run(const char *a, const char *b)
{
    unsigned longest = 0;
    for (; *a; a++)
        for (const char *from = b; *from; from++)
            longest = MAX_OF(longest, name_shared_start(a, from));
    return longest;
}

const char *name_find(const char *text, size_t size, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = text; (at = memmem(at, size - (size_t)(at - text), name, length)); at++)
        if ((at == text || !strchr(IDENTIFIER_CHARACTERS, at[-1])) &&
            strspn(at, IDENTIFIER_CHARACTERS) == length)
            return at;
    return NULL;
}
