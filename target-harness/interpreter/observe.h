// The events that say what a call was given and what it did. Call these only if `run.observe`.
#ifndef HARNESS_INTERPRETER_OBSERVE_H
#define HARNESS_INTERPRETER_OBSERVE_H

#include "protocol/wire.h"

// `arguments` are as the thunk gets them.
void observe_before(const struct wire *wire, void *const *arguments);
// `error` is the errno that the call set, or 0.
void observe_after(const struct wire *wire, int error);

#endif
