// The words that a library knows, kept in `api.dict` in AFL++'s dictionary format.
#ifndef DICT_DICTIONARY_H
#define DICT_DICTIONARY_H

#include "base/words.h"
#include "prog/api.h"

// Gathers the strings in the constant data of shared libraries and archives, and writes them out.
bool dictionary_write(const struct words *binaries, const char *path, struct error *error);
// Gives the model the words in a dictionary. A missing file has none.
bool dictionary_load(struct api *api, const char *path, struct error *error);

#endif
