// Reading meaning into identifiers. `srcLen`, `src_len` and `SRC_LEN2` all have the word "len".
#ifndef API_NAMES_H
#define API_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#define IDENTIFIER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// Moves `*name` to its next word and gives that word's length, or 0 at the end.
size_t name_next_word(const char **name);
// `words` are in lower case, parted by spaces. One that starts with '*' also matches the end of a
// longer word, as "*len" does in "buflen".
bool name_has(const char *name, const char *words);
// How many words of `a`, of two letters or more, `b` has too.
unsigned name_overlap(const char *a, const char *b);

// How many characters, case aside, two names start with alike.
unsigned name_shared_start(const char *a, const char *b);

#endif
