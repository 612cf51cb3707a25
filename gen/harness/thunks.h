// Writes the C that protocol/thunk.h describes.
#ifndef GEN_HARNESS_THUNKS_H
#define GEN_HARNESS_THUNKS_H

#include "base/buffer.h"
#include "gen/header/model.h"

// Generated functions whose names start so are to get no coverage instrumentation.
#define THUNKS_PLAIN_PREFIX "callfuzz_plain_"
// In C++, the function's id follows this in the name of its thunk.
#define THUNKS_CALL_PREFIX THUNKS_PLAIN_PREFIX "call_"

// What can be left out if it does not compile: one function's thunk, or one function type's stubs.
struct thunk_part {
    const struct function *function; // One of these two is NULL.
    const struct type *type;
    const char *failure; // Why it is left out for good, or NULL.
    bool is_muted;       // Left out for now.
    unsigned line;       // The one that it was last written on, or 0.
};

struct thunks {
    struct arena arena;
    const struct model *model;
    const char **spellings;   // By `type.id` of a canonical type; NULL where C has none.
    struct thunk_part *parts; // The functions in order, then the types in order.
    size_t part_count;
};

// Lists the parts. Those with a type that C cannot spell have failed already.
void thunks_plan(struct thunks *thunks, const struct model *model);
// Replaces `out` with a C file that includes "thunk.h" and "headers.h".
void thunks_write(struct thunks *thunks, struct buffer *out);
void thunks_free(struct thunks *thunks);

#endif
