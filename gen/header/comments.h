// Which comments of a header belong to which declaration. libclang knows only Doxygen's ways, and
// no comment of a macro, so the text is read here.
#ifndef GEN_HEADER_COMMENTS_H
#define GEN_HEADER_COMMENTS_H

#include "gen/header/layout.h"

// Those of a function or a macro, with their markers; "" if it has none.
const char *comments_of(struct layout *layout, CXCursor declaration);
// The one beside a parameter, or "".
const char *comments_of_param(struct layout *layout, CXCursor param);

#endif
