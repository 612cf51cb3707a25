// A list of strings in an arena, such as the arguments of a command. A zeroed list is empty.
#ifndef BASE_WORDS_H
#define BASE_WORDS_H

#include "base/memory.h"

#include <stdbool.h>

struct words {
    const char **items;
    size_t count;
};

// These keep the pointers that they are given, and copy no text.
void words_add(struct arena *arena, struct words *words, const char *word);
void words_add_all(struct arena *arena, struct words *words, const struct words *more);
// Appends each argument: `WORDS_ADD(arena, &words, "-o", path)`.
#define WORDS_ADD(arena, list, ...)                                                                \
    words_add_all((arena), (list),                                                                 \
                  &(struct words){(const char *[]){__VA_ARGS__},                                   \
                                  sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)})

bool words_contain(const struct words *words, const char *word);
void words_add_once(struct arena *arena, struct words *words, const char *word);
// Appends the words of `text`, which may quote and escape as a shell's do. Nothing is expanded.
// False when a quote is left open.
bool words_split(struct arena *arena, struct words *words, const char *text);
// Appends copies of the words in a terminated text of `size` bytes, each of which a NUL ends.
void words_split_at_nuls(struct arena *arena, struct words *words, const char *text, size_t size);
const char *words_join(struct arena *arena, const struct words *words, const char *separator);
// Whether any of the globs, which have spaces between them, matches the word.
bool words_match(const char *word, const char *globs);
// The word as a POSIX shell must be given it, in printable ASCII that a C comment can hold too.
const char *words_quote(struct arena *arena, const char *word);
// Likewise all of them, with spaces between.
const char *words_for_shell(struct arena *arena, const struct words *words);

// The ending of a noun of which there are `count`.
static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

#endif
