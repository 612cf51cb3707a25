// How the C files that we hand out begin: comments, and code that keeps the user's files safe.
#ifndef GEN_EXPORT_PREAMBLE_H
#define GEN_EXPORT_PREAMBLE_H

#include "base/buffer.h"
#include "base/words.h"

#include <stdbool.h>

#define PREAMBLE_WARNING                                                                           \
    "This program is not sandboxed. It calls the library with a fuzzer's arguments and with all "  \
    "of your rights, so read it first, or run it where it can do no harm."

// Any text, as a further paragraph of `//` comments that it cannot break out of.
void preamble_comment(struct buffer *out, const char *text);
// Defines `static void NAME(void)`, which moves the program into a temporary folder of its own. It
// goes before the library's headers, whose macros could disturb it. The `variables` that the
// library was allowed to see are named, and left as they are.
void preamble_own_folder(struct buffer *out, const char *name, const struct words *variables,
                         bool is_cxx);

#endif
