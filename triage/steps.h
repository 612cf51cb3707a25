// The steps that one fault goes through: replay, group, judge, publish.
#ifndef TRIAGE_STEPS_H
#define TRIAGE_STEPS_H

#include "triage/triage.h"

// Examines the input with these bytes. `*finding` comes as the one that it came down to before, or
// NULL, and is set with TRIAGE_FOUND.
enum triage_status steps_examine(struct triage *triage, const struct saved_fault *saved,
                                 const struct buffer *bytes, struct finding **finding,
                                 struct error *error);
// Tries a finding on the library as it is now. If that cannot be done, it counts as before.
bool steps_recheck(struct triage *triage, struct finding *finding, struct error *error);

#endif
