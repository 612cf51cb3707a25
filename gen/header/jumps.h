// Which functions report errors by longjmp, going by the objects that they take.
#ifndef GEN_HEADER_JUMPS_H
#define GEN_HEADER_JUMPS_H

#include "base/table.h"
#include "gen/header/owners.h"

struct jumps {
    struct unit *unit;
    struct table verdicts; // By struct.
};

// Looks at every function that is declared, so that leaving some out changes nothing.
void jumps_find(struct jumps *jumps, struct unit *unit, const struct owners *owners);
bool jumps_reported_by(struct jumps *jumps, CXType function);
void jumps_free(struct jumps *jumps);

#endif
