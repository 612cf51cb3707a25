// Which of a header's integer macros belong together, and which belong to an argument or a field.
// It goes by names alone, so its answers are suggestions.
#ifndef API_FAMILY_H
#define API_FAMILY_H

#include "api/api.h"
#include "base/rng.h"

// Draws a value for `name`, which is a parameter of the function or a field of the struct `owner`.
// False if no macro suits it.
bool family_draw(struct api *api, struct rng *rng, const char *owner, const char *name,
                 const struct type *type, uint64_t *bits);
// Replaces a value that can hardly be anything but a macro's by one of that macro's family.
bool family_draw_sibling(struct api *api, struct rng *rng, uint64_t *bits);
// Whether an enum's members are bits to be combined.
bool family_is_flags(const struct members *enumerators);

#endif
