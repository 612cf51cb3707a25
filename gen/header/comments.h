// Which comments of a header belong to which declaration. libclang knows only Doxygen's ways, and
// no comment of a macro, so the text is read here.
#ifndef GEN_HEADER_COMMENTS_H
#define GEN_HEADER_COMMENTS_H

#include "base/table.h"
#include "gen/header/unit.h"

// Start with `{.unit = unit}`. What it gives lasts as long as the unit, and has its markers.
struct comments {
    struct unit *unit;
    struct table files;
};

// Of a function, a variable or a macro; "" if it has none.
const char *comments_of(struct comments *comments, CXCursor declaration);
// The one beside a parameter, or "".
const char *comments_of_param(struct comments *comments, CXCursor param);
void comments_free(struct comments *comments);

#endif
