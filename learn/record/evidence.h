// What recorded programs teach. Each is a use of the library that its authors meant to be legal.
#ifndef LEARN_RECORD_EVIDENCE_H
#define LEARN_RECORD_EVIDENCE_H

#include "learn/learner.h"
#include "learn/record/cut.h"

// A zeroed one needs only its learner.
struct evidence {
    struct learner *learner;
    struct arena arena;
    struct table pairs; // By function, array and integer.
    struct pair **list;
    size_t count;
};

// Notes which integers of the tracked call are the sizes of its arrays.
void evidence_measure(struct evidence *evidence, const struct cut *cut);
// Finds the earlier calls without which the tracked one covers other code.
void evidence_relate(struct evidence *evidence, struct prog *prog);
// Teaches the lengths that held in every program, and frees the rest.
void evidence_conclude(struct evidence *evidence);

#endif
