// A stored input names its test, and its fields go by position. So it means something else once the
// test is renamed, or gains or loses constants.
#ifndef DRIVERS_TRIAGE_REALIGN_H
#define DRIVERS_TRIAGE_REALIGN_H

#include "drivers/triage/judge.h"

// Notes in the finding what the test in hand is like, to tell later whether it has changed.
void realign_note_test(struct driver_triage *triage, struct finding *finding);
// Whether the input in hand has just ended as the finding says. Its line may have moved, so the
// same kind of fault under the same function will do.
bool realign_shows(const struct driver_triage *triage, const struct finding *finding);
// Whether it has just shown the finding to be gone: the same test got through the call that
// faulted. If not, `why` says so.
bool realign_clears(struct driver_triage *triage, const struct finding *finding, struct error *why);
// Tries the input in hand with one run of fields added or left out, or with another test's name if
// its own is gone, until it shows the finding. False only on an error.
bool realign_input(struct driver_triage *triage, const struct finding *finding,
                   struct error *error);

#endif
