// Carries a program over from one version of a library's API to another.
#ifndef PROG_REPAIR_H
#define PROG_REPAIR_H

#include "prog/prog.h"
#include "prog/rules/rules.h"

#define EARLIER_APIS_FOLDER "earlier-apis"

// The APIs that a campaign has had before. Set `dir`; they are loaded when first needed.
struct earlier_apis {
    const char *dir;
    struct arena arena;
    struct api **items;
    size_t count;
    bool is_loaded;
};

void repair_free_apis(struct earlier_apis *earlier);
// Decodes a binary program into a zeroed `old`, by whichever of them it was made for.
bool repair_decode(struct earlier_apis *earlier, const struct buffer *bytes, struct prog *old);

// Replaces `to` with what still makes sense of `from`: the statements that do not are removed from
// `from`, with all that depend on them. `why`, which may be NULL, says what is wrong with the
// first. False if nothing is left.
bool repair_carry(struct prog *to, struct prog *from, struct error *why);
// Makes a program that was carried over keep the rules. False if no call is left.
bool repair_refine(struct prog *prog, const struct rules *rules);

#endif
