// A test source as it is compiled into the drivers. Every line keeps its number and its file's
// name.
#ifndef DRIVERS_BUILD_REWRITE_H
#define DRIVERS_BUILD_REWRITE_H

#include "drivers/build/edits.h"

// Below DIR/gen: the copies of the runtime's files, and the table.
#define RUNTIME_FOLDER "callfuzz"

// Adds a hook at each site, and takes out the tests that are left out.
void rewrite_hooks(const struct suite *suite, size_t source, struct edits *edits);
// Applies the edits, and adds what the runtime needs of every source.
void rewrite_source(const struct suite *suite, size_t source, struct edits *edits,
                    struct buffer *out);

#endif
