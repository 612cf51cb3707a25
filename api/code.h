// Fills in the blanks of the C++ that a function stands for. The harness's thunks and the exported
// programs are both written from it, so they make the same call.
//
// `$N` is argument N, `@N` is local N, and `$.` is the variable arguments, each after a comma.
#ifndef API_CODE_H
#define API_CODE_H

#include "base/words.h"

struct blanks {
    struct words arguments, locals;
    const char *extras;
};

// A blank that `blanks` has nothing for stays as it is.
const char *code_fill(struct arena *arena, const char *text, const struct blanks *blanks);

#endif
