// Fails the allocation, read or write that a call names, and lists those that could be failed.
#ifndef HARNESS_FAILURES_H
#define HARNESS_FAILURES_H

#include "target-harness/run.h"

// Call it before any constructor.
void failures_start(void);
void failures_begin_call(const struct wire_stmt *call);
// Whether the step that the library is taking is to fail. If so, it sets errno.
bool failures_is_due(enum failure kind);

#endif
