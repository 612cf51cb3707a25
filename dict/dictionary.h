// The words that a library knows, and those that a user gives, in AFL++'s dictionary format.
#ifndef DICT_DICTIONARY_H
#define DICT_DICTIONARY_H

#include "api/api.h"
#include "base/buffer.h"
#include "base/words.h"

// In a campaign folder: the library's own words, and the dictionaries that `-x` has named.
#define DICTIONARY_OWN "api.dict"
#define DICTIONARY_FOLDER "dictionaries"

// Gathers the header's string macros and the strings in the constant data of shared libraries and
// archives, and writes them out.
bool dictionary_write(const struct api *api, const struct words *binaries, const char *path,
                      struct error *error);

// Appends the words of what AFL++'s `-x` takes: a file, perhaps with `@LEVEL` after its name, or a
// folder with a word in each file.
bool dictionary_read(struct arena *arena, const char *name, struct dictionary *dictionary,
                     struct error *error);
// Gives the model the words of the campaign in `dir`.
bool dictionary_load(struct api *api, const char *dir, struct error *error);
// Reads as dictionary_read does, and keeps the words in the campaign. `count` is how many.
bool dictionary_import(const char *dir, const char *name, uint32_t *count, struct error *error);
// Appends one line of a dictionary.
void dictionary_print_word(struct buffer *text, struct word word);

#endif
