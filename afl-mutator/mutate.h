// Mutates programs (Hopper, 3.3.1 and 3.3.2). Each mutation has a function and a row in one table.
#ifndef MUTATOR_MUTATE_H
#define MUTATOR_MUTATE_H

#include "dict/samples.h"
#include "prog/generate.h"

struct mutator {
    struct generator generator; // Its program is the one that is changed.
    // Gives another program to borrow from, or NULL. It is only called by those that need one.
    struct prog *(*partner)(void *context);
    // Likewise, what the library compared in the program as it was at first. May be NULL.
    struct clues *(*clues)(void *context);
    void *context;
    struct samples *samples; // May be NULL.
    struct sample sample;    // The one that the latest mutations put in, if it has a taker.
    const char *applied[4];  // The names of the latest mutations,
    unsigned applied_count;  // for the queue file's name.
};

struct mutation {
    const char *name;
    unsigned weight;
    // False, with the program as it was, when there is nothing of the kind to mutate.
    bool (*apply)(struct mutator *mutator);
};

extern const struct mutation mutations[];
extern const size_t mutation_count;

// Applies one or a few mutations to a refined program, and refines it again. False if what came out
// is no use.
bool mutate(struct mutator *mutator);
// Replaces the program by a new one.
bool mutate_generate(struct mutator *mutator);

#endif
