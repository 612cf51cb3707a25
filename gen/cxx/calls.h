// Lowers one declared constructor, destructor, method, operator or function.
#ifndef GEN_CXX_CALLS_H
#define GEN_CXX_CALLS_H

#include "gen/cxx/reader.h"

struct callee {
    CXCursor declaration;
    const struct class *class; // NULL for a free function.
    bool is_friend;            // It is declared only inside a class, so only its arguments find it.
    bool has_twin;             // An overload differs from it only in `const`.
};

// Fills in the draft, and gives the call. On NULL, `*reason` says what is not supported.
const char *calls_lower(struct draft *draft, const struct callee *callee, const char **reason);

#endif
