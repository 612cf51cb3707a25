// Tries a finding on the library as it is now. It is gone only if its program comes to the call
// that faulted, and does not fault. If that cannot be told, it counts as before.
#ifndef TRIAGE_RECHECK_H
#define TRIAGE_RECHECK_H

#include "triage/triage.h"

// It is judged again if its fault, its rule or its program has changed.
bool recheck_finding(struct triage *triage, struct finding *finding, struct error *error);

#endif
