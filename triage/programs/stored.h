// Replays a stored program on the library as it is now, repaired if its API has changed.
#ifndef TRIAGE_PROGRAMS_STORED_H
#define TRIAGE_PROGRAMS_STORED_H

#include "prog/repair.h"
#include "triage/programs/replay.h"

enum fit {
    FIT_EXACT,
    FIT_REPAIRED, // Every statement was carried over from an earlier API.
    FIT_PARTLY,   // Some had to go, so only a fault proves anything.
    FIT_NOT,
};

// Reads a program in either form. With the last two results, `why` says what does not fit.
enum fit stored_read(struct prog *prog, struct earlier_apis *earlier, const char *path,
                     const struct buffer *bytes, struct error *why);
// As replay_program. A repaired program that does not fault is also tried with what the rules now
// ask for, such as a value for a new field.
struct replay stored_replay(struct learner *learner, struct prog *prog, enum fit fit, bool patient);

#endif
