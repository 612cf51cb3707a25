// The campaign's table of what functions need, which is kept in `needs.json`.
#ifndef RUNNER_NEEDS_H
#define RUNNER_NEEDS_H

#include "prog/prog.h"
#include "protocol/needs.h"

enum {
    NEEDS_USUAL_CALLS =
        4, // The mutator makes no program that needs more than so many of the slowest.
};

// Adds what the campaign in `dir` has on record. Only a file of a newer version is an error, since
// all of it can be measured again.
bool needs_load(struct needs *needs, const char *dir, struct error *error);
// Sets the need of one function, in the table and on record.
bool needs_record(struct needs *needs, const char *dir, const char *name, struct need need,
                  struct error *error);
// In the table alone.
void needs_put(struct needs *needs, struct need need);
void needs_copy(struct needs *to, const struct needs *from);

// What a program's calls need at the least, and what they may.
struct cost needs_at_least(const struct needs *needs, const struct prog *prog);
struct cost needs_at_most(const struct needs *needs, const struct prog *prog);
// The same for the dearest program that the mutator would make.
struct cost needs_of_dearest(const struct needs *needs);

#endif
