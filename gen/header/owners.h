// Which of the included files are the library's own.
#ifndef GEN_HEADER_OWNERS_H
#define GEN_HEADER_OWNERS_H

#include "base/table.h"
#include "gen/header/unit.h"
#include "gen/libraries.h"

enum owner {
    OWNER_OTHER, // Another package.
    OWNER_LIBC,  // Or the kernel, or the compiler.
    OWNER_LIBRARY,
};

// A zeroed one knows no file, and so gives them all to libc.
struct owners {
    struct table by_id;
    struct included_file **files; // Each after the one that first included it.
    size_t count;
    struct words paths; // Of them all.
    struct words named; // The paths of the headers that the user named.
};

void owners_find(struct owners *owners, struct unit *unit, const struct libraries *libraries);
// Of the file where a declaration or macro stands.
enum owner owners_of(const struct owners *owners, CXCursor cursor);
// Whether it is in a header that the user named.
bool owners_is_named(const struct owners *owners, CXCursor cursor);
void owners_free(struct owners *owners);

#endif
