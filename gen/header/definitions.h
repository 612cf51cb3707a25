// The macros that the headers define, and what their words come to.
#ifndef GEN_HEADER_DEFINITIONS_H
#define GEN_HEADER_DEFINITIONS_H

#include "base/buffer.h"
#include "gen/header/types.h"

// What may be found in a macro, or in those that it uses.
enum macro_trait {
    MACRO_UNRULY = 1, // It could upset the lines after its own, or differs from build to build.
    MACRO_BRACES = 2,
    MACRO_CALLS = 4, // The name of a function in the model.
    MACRO_SEMICOLON = 8,
};

struct definition {
    const char *name;
    CXCursor cursor; // The last.
    bool is_own;     // The library's headers define it.
    // The rest is known for those, and for what they use.
    bool is_examined;
    unsigned traits;
    bool is_empty;
    bool is_enclosed; // By one pair of parentheses.
    bool has_params;
    struct words params; // Without any `...`.
    struct words body;
};

// A zeroed set is empty. Its parts last as long as the unit.
struct definitions {
    struct table by_name;
    struct definition **own;
    size_t own_count;
};

void definitions_read(struct definitions *definitions, const struct types *types);
void definitions_free(struct definitions *definitions);

// A probe is a line of C that tries out a macro. Probe i is line i + 1 after this. `errors` lists
// the warnings that spoil one, without their -W.
void definitions_begin_probes(struct unit *unit, struct buffer *source, const char *errors);
// For each of `count` probes, the declaration called PROBE_PREFIX and its index. That has a `kind`
// of 0 if there is none, or its line has an error.
const CXCursor *definitions_find_probes(size_t count, struct unit *probed);
// For an expression that is only PARAM_PREFIX and an index, that index; else SIZE_MAX.
size_t definitions_param_at(struct unit *probed, CXCursor cursor);

#define PROBE_PREFIX "callfuzz_probe_"
#define PARAM_PREFIX "callfuzz_param_"

#endif
