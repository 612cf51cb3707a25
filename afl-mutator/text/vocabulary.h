// Finds a language's keywords and its longer marks. A word is a keyword if the library reads it in
// another way than it does the same word with a letter changed.
#ifndef AFL_MUTATOR_TEXT_VOCABULARY_H
#define AFL_MUTATOR_TEXT_VOCABULARY_H

#include "afl-mutator/text/probe.h"

// A zeroed one has not begun.
struct vocabulary {
    uint32_t next; // Of the candidates.
    uint32_t keywords;
    struct table plain; // The paths of words that are no keywords.
};

// The words that the library and its documentation have, the likeliest first. Some libraries pack
// their keywords into one string, so the parts of a long word come last.
struct dictionary vocabulary_candidates(const struct api *api, struct arena *arena);
// Tries a few more on the probes' host. False once there are none.
bool vocabulary_step(struct engine *engine, struct vocabulary *vocabulary,
                     struct language *language, const struct dictionary *candidates);

#endif
