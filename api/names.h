// The words of identifiers, and how alike two are.
// `srcLen`, `src_len` and `SRC_LEN2` all have the word "len".
#ifndef API_NAMES_H
#define API_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#define IDENTIFIER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// Moves `*name` to its next word and gives that word's length, or 0 at the end.
size_t name_next_word(const char **name);
// The rest of a name, from its last word on.
const char *name_last_word(const char *name);

// Where the identifier `name` first stands whole in the first `size` bytes of a string, or NULL.
const char *name_find(const char *text, size_t size, const char *name);

// How alike two names are, case aside.
// How many words of `a`, of two letters or more, `b` has too.
unsigned name_overlap(const char *a, const char *b);
// How many characters both start with.
unsigned name_shared_start(const char *a, const char *b);
// The length of the longest run of characters that is anywhere in both.
unsigned name_shared_run(const char *a, const char *b);

#endif
