// The instances of the library's class templates that its headers name.
#ifndef GEN_CXX_INSTANCES_H
#define GEN_CXX_INSTANCES_H

#include "gen/header/owners.h"

// Parses the unit again, with what it takes to see their members. Earlier cursors are then dead.
bool instances_reveal(struct unit *unit, const struct owners *owners, struct error *error);
// The declarations in any class. For an instance that was not revealed, there are none.
struct cursors instances_members(struct unit *unit, CXCursor declaration);
// The instance that a declaration at the top level was added to reveal, or an invalid type.
CXType instances_revealed_by(struct unit *unit, CXCursor declaration);

#endif
