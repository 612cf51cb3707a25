// Plain data from nothing: numbers and bytes that are likely to mean something to a library.
#ifndef PROG_GENERATE_INVENT_H
#define PROG_GENERATE_INVENT_H

#include "base/rng.h"
#include "prog/prog.h"
#include "prog/rules/rules.h"

#include <string.h>

#define PICK(rng, array) ((array)[rng_below((rng), COUNT_OF(array))])

enum {
    INVENTED_SIZE = 256, // The most bytes that are made at once.
};

static inline struct word word_of(const char *text)
{
    return (struct word){(const uint8_t *)text, (uint32_t)strlen(text)};
}

// These set a value of the type that it already has. `tame` asks for one that any function is
// likely to accept.
void invent_integer(struct rng *rng, const struct api *api, struct value *value, bool tame);
void invent_float(struct rng *rng, struct arena *arena, struct value *value, bool tame);

// Sets an integer from the macros that belong to its argument or field; false if none do.
bool invent_from_family(struct rng *rng, struct api *api, struct value *value,
                        const struct usage *usage);

// A value at which programs tend to go wrong, for an integer of `width` bits.
uint64_t invent_boundary(struct rng *rng, unsigned width);
// Text or binary data for a parameter called `name`. Gives its length.
uint32_t invent_bytes(struct rng *rng, const struct api *api, const char *name, bool is_text,
                      uint8_t out[INVENTED_SIZE]);
// A few bytes that the user, the library or the world gives a meaning to.
struct word invent_word(struct rng *rng, const struct api *api);

#endif
