// What the name of a function, parameter, field or type suggests. The words are in meanings.def;
// other code asks for a meaning, and carries none.
#ifndef API_LEXICON_H
#define API_LEXICON_H

#include <stdbool.h>

enum meaning {
    MEANING_NONE,
#define MEANING(name, ...) MEANING_##name,
#include "api/meanings.def"
#undef MEANING
};

bool name_means(const char *name, enum meaning meaning);

#endif
