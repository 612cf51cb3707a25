// The way that a value would take through two functions, if the second undoes the first. Only their
// types and rules are looked at.
#ifndef LEARN_ORACLES_ROUTE_H
#define LEARN_ORACLES_ROUTE_H

#include "prog/rules/rules.h"

enum cargo {
    CARGO_NONE,
    CARGO_BYTES,
    CARGO_HANDLE,
    CARGO_RECORD, // A struct of the caller's.
    CARGO_NUMBER,
};

// Where a value goes into a call, or comes out. Each step is an argument, STEP_RESULT or NO_WAY.
struct port {
    enum cargo cargo;
    uint32_t step;
    uint32_t length; // Of bytes. One that comes out through an argument is behind it.
    bool is_behind;  // The argument points to the number, or to the pointer.
};

struct route {
    const struct function *doer, *undoer;
    struct port in, back;
    // What the doer hands over, and where the undoer takes it. A setter hands over nothing.
    struct port out, over;
};

// False if there is none.
bool route_find(const struct rules *rules, struct route *route);
// The doer's argument that the undoer's is to be given too, or NO_WAY.
uint32_t route_shared_argument(const struct rules *rules, const struct route *route,
                               uint32_t argument);

#endif
