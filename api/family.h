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
bool family_is_flags(const struct type *type);

// The values that the header names for an integer.
struct naming {
    uint64_t flags;    // If it is a set of flags, all of them; else 0.
    int64_t low, high; // Both 0 if it has no names.
    bool has_value;    // Whether the value asked about is one, or a union of the flags.
};

// A last name that only counts the others names no value.
struct naming family_name(struct api *api, const char *owner, const char *name,
                          const struct type *type, int64_t value);

#endif
