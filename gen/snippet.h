// The fixed pieces of the C that callfuzz writes. They are kept in gen/snippets/ as real C, which
// the build compiles and lints. A line `//= NAME HEADER...` starts one, and the next `//=` ends it.
#ifndef GEN_SNIPPET_H
#define GEN_SNIPPET_H

#include "base/words.h"

// There must be one of that name. The headers that it needs are added to `headers`, unless NULL.
const char *snippet_text(struct arena *arena, const char *name, struct words *headers);

#endif
