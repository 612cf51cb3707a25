// Lists of words in files, each word ended by a NUL, as a shell script can read them too.
#ifndef PROJECT_LISTS_H
#define PROJECT_LISTS_H

#include "base/error.h"
#include "base/words.h"

// A file that cannot be read, or ends in the middle of a word, has none.
struct words lists_load(struct arena *arena, const char *path);
bool lists_save(const struct words *words, const char *path, struct error *error);
bool lists_are_equal(const struct words *one, const struct words *other);

#endif
