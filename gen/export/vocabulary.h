// What the text of the headers says and the model does not: which words are taken, and how.
#ifndef GEN_EXPORT_VOCABULARY_H
#define GEN_EXPORT_VOCABULARY_H

#include "base/table.h"
#include "gen/recipe.h"

enum word_trait {
    WORD_SEEN = 1 << 0,
    WORD_MACRO = 1 << 1,
    WORD_CONST = 1 << 2,  // Something of this name is declared const itself.
    WORD_STATIC = 1 << 3, // A function of this name is declared static,
    WORD_INLINE = 1 << 4, // or inline.
};

// A zeroed one knows no word.
struct vocabulary {
    struct table traits;
    bool marks_results; // Some function may be pure, or insist that its result is used.
};

// Reads the C files that went into a build. One that is gone is passed over.
void vocabulary_read(struct vocabulary *vocabulary, const struct recipe *recipe);
unsigned vocabulary_traits(const struct vocabulary *vocabulary, const char *word);
void vocabulary_free(struct vocabulary *vocabulary);

#endif
