// Keeps a campaign's harness from being replaced while it is in use. A verb shares the campaign
// with others for as long as it runs, and a build needs it alone.
#ifndef CAMPAIGN_CLAIM_H
#define CAMPAIGN_CLAIM_H

#include "base/error.h"

// Waits for any build to end, and shares the campaign until this process ends or claims again.
void claim_share(const char *dir);
// False, with the campaign shared, if another callfuzz or an afl-fuzz is using it.
bool claim_alone(const char *dir, struct error *error);
// False if an afl-fuzz is at work on it, or its harness is running.
bool claim_check_idle(const char *dir, struct error *error);
// For a loop around `claim_alone` that began at `start`: pauses, unless it is time to give up.
bool claim_pause(double start);

#endif
