// Rewrites part of a text so that it is likely to stay in its language. From a cut, it goes on with
// tokens that may follow, or with a passage of another text, until the rest of the old one fits.
#ifndef AFL_MUTATOR_TEXT_COMPOSE_H
#define AFL_MUTATOR_TEXT_COMPOSE_H

#include "afl-mutator/text/language.h"
#include "base/buffer.h"
#include "base/rng.h"

struct source_text {
    struct word text;
    uint32_t viable; // Bytes that the library is known to accept; UINT32_MAX if that is not known.
    struct word neighbour; // Another text of the same program, for its names. It may be empty.
};

// Replaces `out`.
void compose(const struct language *language, const struct api *api, struct rng *rng,
             struct source_text source, struct buffer *out);

#endif
