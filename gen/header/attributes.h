// What a declaration's attributes promise or demand.
#ifndef GEN_HEADER_ATTRIBUTES_H
#define GEN_HEADER_ATTRIBUTES_H

#include "api/api.h"
#include "gen/header/unit.h"

// Adds what one of its declarations says to a function whose parameters have their types.
void attributes_read(struct unit *unit, CXCursor declaration, struct function *function);
bool attributes_never_returns(struct unit *unit, CXCursor declaration);

#endif
