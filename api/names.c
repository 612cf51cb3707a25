#include "api/names.h"

#include "base/hash.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define OPERATOR "operator"

enum {
    LONGEST_FOR_FILE = 100,
};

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

// Moves a name of C++ on to its own part, and gives where that ends.
static const char *narrow(const char **name)
{
    const char *end = *name + strcspn(*name, ":(");
    if (!*end)
        return end;
    *name = name_own_part(*name);
    return *name + name_stem_size(*name);
}

static bool has_word(const char *name, const char *end, const char *word, size_t size)
{
    for (size_t length; (length = name_next_word(&name)) && name < end; name += length)
        if (length == size && strncasecmp(name, word, size) == 0)
            return true;
    return false;
}

unsigned name_overlap(const char *a, const char *b)
{
    const char *a_end = narrow(&a), *b_end = narrow(&b);
    unsigned shared = 0;
    for (size_t length; (length = name_next_word(&a)) && a < a_end; a += length)
        shared += length > 1 && has_word(b, b_end, a, length);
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

// Where the word `operator` stands, after which brackets need not pair; else the end.
static const char *find_operator(const char *name)
{
    const char *found = name_find(name, strlen(name), OPERATOR);
    return found ? found : strchr(name, 0);
}

size_t name_stem_size(const char *name)
{
    const char *open = strchr(name_own_part(name), '(');
    if (open && open == find_operator(name) + strlen(OPERATOR))
        open = strchr(open + 1, '(');
    return open ? (size_t)(open - name) : strlen(name);
}

const char *name_stem(struct arena *arena, const char *name)
{
    return arena_format(arena, "%.*s", (int)name_stem_size(name), name);
}

const char *name_own_part(const char *name)
{
    const char *own = name, *end = find_operator(name);
    int depth = 0;
    for (const char *at = name; at < end && (depth || *at != '('); at++) {
        depth += (*at == '<') - (*at == '>');
        own = !depth && *at == ':' ? at + 1 : own;
    }
    return own;
}

bool name_is_constructor(const char *name)
{
    const char *own = name_own_part(name);
    return own > name && name_find(name, (size_t)(own - name), strndupa(own, name_stem_size(own)));
}

bool name_matches(const char *pattern, const char *name)
{
    size_t size = name_stem_size(name);
    if (strcmp(pattern, name) == 0 || (strncmp(pattern, name, size) == 0 && !pattern[size]))
        return true;
    // The stars of a signature are pointers, and those of an operator are its name.
    if (strchr(pattern, '(') || strcmp(find_operator(pattern), OPERATOR "[]") == 0)
        return false;
    char *stem = memory_format("%.*s", (int)size, name);
    bool matches = fnmatch(pattern, stem, 0) == 0;
    free(stem);
    return matches;
}

const char *name_for_file(struct arena *arena, const char *name)
{
    if (!strpbrk(name, ":(") && !*find_operator(name))
        return name;
    char *plain = arena_alloc(arena, LONGEST_FOR_FILE + 1), *end = plain;
    for (const char *at = name; *at && *at != '(' && end < plain + LONGEST_FOR_FILE; at++) {
        if (strchr(IDENTIFIER_CHARACTERS, *at))
            *end++ = *at;
        else if (end > plain && end[-1] != '-')
            *end++ = '-';
    }
    bool is_whole =
        !name[strspn(name, IDENTIFIER_CHARACTERS ":")] && end < plain + LONGEST_FOR_FILE;
    return is_whole
               ? plain
               : arena_format(arena, "%s%s%06x", plain, end > plain && end[-1] == '-' ? "" : "-",
                              (unsigned)hash_text(name, 0) & 0xffffff);
}
