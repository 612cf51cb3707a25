// Changes a function's best program in one way at a time, to find what the call was waiting for.
#ifndef CAMPAIGN_WHY_REMEDY_H
#define CAMPAIGN_WHY_REMEDY_H

#include "campaign/why/inquiry.h"

// For a function that has been studied closely. If a change makes it work, or where it is reached
// makes it run new code, that becomes the study's remedy, and the changed program `*cured`. If it
// is unreached though a trial works, the remedy is an earlier call which that trial cannot do
// without.
void remedy_seek(struct inquiry *inquiry, const struct function *function, double seconds,
                 struct attempt *cured);

#endif
