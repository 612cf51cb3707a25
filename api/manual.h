// What a function's documentation says. Only common phrases are known: those in phrases.def.
#ifndef API_MANUAL_H
#define API_MANUAL_H

#include "api/api.h"

enum saying {
    // A condition that the caller must keep about an argument: its size, range, contents, kind or
    // state. Not a mere "must not be NULL", and not who frees what.
    SAYS_DEMAND,
    SAYS_ORDER,     // When the call may be made.
    SAYS_TOLERANCE, // The library promises to cope with bad values of an argument.
    SAYS_NULL_OK,   // NULL is allowed for an argument.
    SAYS_PRIVATE,   // The function is not for applications.
};

enum {
    MANUAL_WHOLE_CALL = -1,
};

// The first sentence that says this of the argument, or with MANUAL_WHOLE_CALL of any part of the
// call, as one line of at most about 300 bytes. NULL if none does.
const char *manual_find(struct arena *arena, const struct function *function, int argument,
                        enum saying saying);
// The documentation as one line, cut at a sentence to about 600 bytes. NULL if there is none.
const char *manual_quote(struct arena *arena, const struct function *function);

#endif
