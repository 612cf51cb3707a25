// The words of identifiers, and how alike two are.
// `srcLen`, `src_len` and `SRC_LEN2` all have the word "len".
#ifndef API_NAMES_H
#define API_NAMES_H

#include "base/memory.h"

#include <stdbool.h>
#include <stddef.h>

#define IDENTIFIER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// Moves `*name` to its next word and gives that word's length, or 0 at the end.
size_t name_next_word(const char **name);
// The rest of a name, from its last word on.
const char *name_last_word(const char *name);

// Where the identifier `name` first stands whole in the first `size` bytes of a string, or NULL.
const char *name_find(const char *text, size_t size, const char *name);

// The names of C++, such as `geo::Atlas::Find(int)const`. A name of C's is its own stem.
// How much of a name comes before its signature; and a copy of that.
size_t name_stem_size(const char *name);
const char *name_stem(struct arena *arena, const char *name);
// What follows the namespaces and classes.
const char *name_own_part(const char *name);
bool name_is_constructor(const char *name);
// Whether a function is what a shell pattern, a name or a name without its signature asks for.
bool name_matches(const char *pattern, const char *name);
// A form that any file system takes, and that no other name has.
const char *name_for_file(struct arena *arena, const char *name);

// How alike two names are, case aside.
// How many words of `a`, of two letters or more, `b` has too. Scopes and signatures do not count.
unsigned name_overlap(const char *a, const char *b);
// How many characters both start with.
unsigned name_shared_start(const char *a, const char *b);
// The length of the longest run of characters that is anywhere in both.
unsigned name_shared_run(const char *a, const char *b);

#endif
