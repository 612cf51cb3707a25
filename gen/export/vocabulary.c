// A scan, not a parse: it takes in every branch of every #if. A trait that it gives in error costs
// only a longer name or a needless cast.
#include "gen/export/vocabulary.h"

#include "base/file.h"
#include "base/hash.h"
#include "gen/binary.h"
#include "prog/text/scan.h"

#include <string.h>

enum {
    LIMIT_SOURCE_SIZE = 64 << 20,
};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static void add_traits(struct vocabulary *vocabulary, const char *word, size_t length,
                       unsigned traits)
{
    uint64_t key = hash_bytes(word, length, 0);
    uintptr_t old = (uintptr_t)table_get(&vocabulary->traits, key);
    table_put(&vocabulary->traits, key, (void *)(old | traits | WORD_SEEN));
}

// `pending` holds the traits that earlier words of the declaration give to its name.
static const char *note_word(struct vocabulary *vocabulary, const char *word, unsigned *pending)
{
    const char *end = word;
    while (scan_is_name_char(*end))
        end++;
    size_t length = (size_t)(end - word);
    char next = end[strspn(end, " \t")];
    unsigned applies = WORD_MACRO;
    if (next == '(')
        applies |= WORD_STATIC | WORD_INLINE;
    else if (next && strchr(";,[:", next))
        applies |= WORD_CONST;
    add_traits(vocabulary, word, length, *pending & applies);
    *pending &= ~(unsigned)WORD_MACRO;
    if (is_word(word, length, "define"))
        *pending = WORD_MACRO;
    else if (is_word(word, length, "const"))
        *pending |= WORD_CONST;
    else if (is_word(word, length, "static"))
        *pending |= WORD_STATIC;
    else if (is_word(word, length, "inline"))
        *pending |= WORD_INLINE;
    return end;
}

static void scan(struct vocabulary *vocabulary, const char *text)
{
    unsigned pending = 0;
    while (*text) {
        if (scan_is_name_char(*text)) {
            text = note_word(vocabulary, text, &pending);
        } else if (text[0] == '/' && (text[1] == '*' || text[1] == '/')) {
            const char *end = strstr(text + 2, text[1] == '*' ? "*/" : "\n");
            text = end ? end + 1 + (text[1] == '*') : "";
        } else {
            if (strchr(";{}#", *text))
                pending = 0;
            else if (strchr("*()", *text))
                pending &= ~(unsigned)WORD_CONST;
            text++;
        }
    }
}

static bool marks_results(const char *text)
{
    static const char *const marks[] = {"unused_result", "nodiscard", "(pure",
                                        "(__pure__",     "((const))", "((__const__"};
    bool is_libc = strstr(text, "part of the GNU C Library"); // Its marks are for its own use.
    for (size_t i = 0; !is_libc && i < COUNT_OF(marks); i++)
        if (strstr(text, marks[i]))
            return true;
    return false;
}

void vocabulary_read(struct vocabulary *vocabulary, const struct recipe *recipe)
{
    struct buffer text = {0};
    for (size_t i = 0; i < recipe->inputs.count; i++) {
        const char *path = recipe->inputs.items[i];
        if (binary_is_one(path) || !file_read(path, LIMIT_SOURCE_SIZE, &text, NULL))
            continue;
        scan(vocabulary, buffer_text(&text));
        vocabulary->marks_results |= marks_results(buffer_text(&text));
    }
    buffer_free(&text);
}

unsigned vocabulary_traits(const struct vocabulary *vocabulary, const char *word)
{
    return (unsigned)(uintptr_t)table_get(&vocabulary->traits, hash_text(word, 0));
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    table_free(&vocabulary->traits);
}
