// Fields go by position, so a stored input shifts when its test gains or loses constants.
#ifndef DRIVERS_REALIGN_H
#define DRIVERS_REALIGN_H

#include "drivers/judge.h"

// Whether the input in hand has just ended as the finding says. Its line may have moved, so the
// same kind of fault under the same function will do.
bool realign_shows(const struct hearing *hearing, const struct finding *finding);
// Tries the input in hand with one run of fields added or left out, until it shows the finding.
// False only on an error.
bool realign_input(struct hearing *hearing, const struct finding *finding, struct error *error);

#endif
