// Decides what becomes of a fault.
#ifndef LEARN_EXAMINE_H
#define LEARN_EXAMINE_H

#include "learn/learner.h"

enum examination {
    EXAMINED_KNOWN,      // Like one that was examined before.
    EXAMINED_EXPLAINED,  // It broke a rule, old or new.
    EXAMINED_UNREPEATED, // It did not happen again in a fresh process.
    EXAMINED_CRASH,      // It is new and no rule explains it, so it belongs in AFL++'s crashes.
};

// Learns what it can within about `seconds`, and keeps the program on disk if its fault is a new
// one. The program may be refined on the way; for a crash it is one that shows it.
enum examination examine_fault(struct learner *learner, struct prog *prog,
                               const struct shared_fault *fault, double seconds);
// The function to use less for a fault: that of the one earlier call which such a fault has been
// seen to need, or else the one that faulted. NULL if the fault is in no call.
const struct function *examine_culprit(const struct learner *learner, const struct prog *prog,
                                       const struct shared_fault *fault);

#endif
