// Mutates programs (Hopper, 3.3.1 and 3.3.2). mutations.def lists the mutations.
#ifndef AFL_MUTATOR_MUTATIONS_MUTATE_H
#define AFL_MUTATOR_MUTATIONS_MUTATE_H

#include "dict/samples.h"
#include "prog/generate/generate.h"

enum {
#define MUTATION(name, ...) MUTATION_##name,
#include "afl-mutator/mutations/mutations.def"
    MUTATION_KINDS,
};

// Each allows all that those before it do.
enum mutation_reach {
    CHANGES_DATA,   // No reference changes.
    CHANGES_VALUES, // Only numbers and bytes change.
    ADDS_NO_CALL,
    ADDS_CALLS,
};

// How often each mutation has been used of late, and has led to new code.
struct yields {
    uint32_t uses[MUTATION_KINDS], finds[MUTATION_KINDS];
    uint32_t weights[MUTATION_KINDS]; // All 0 until they are first worked out.
    uint32_t programs;
};

struct mutator {
    struct generator generator; // Its program is the one that is changed.
    // Gives another program to borrow from, or NULL. It is only called by those that need one.
    struct prog *(*partner)(void *context);
    // Likewise, what the library compared in the program as it was at first. May be NULL.
    struct clues *(*clues)(void *context);
    void *context;
    struct samples *samples; // May be NULL.
    struct sample sample;    // The one that the latest mutations put in, if it has a taker.
    bool ends_early;         // The parent does, so a call after its last would never be made.
    bool is_slow;            // The parent's tracked call is, so few children will get past it.
    bool holds_calls;        // Only values are to change.
    struct yields yields;
    const char *applied[4]; // The names of the latest mutations,
    unsigned applied_count; // for the queue file's name.
};

struct mutation {
    const char *name;
    unsigned weight;
    enum mutation_reach reach;
    // False, with the program as it was, when there is nothing of the kind to mutate.
    bool (*apply)(struct mutator *mutator);
};

extern const struct mutation mutations[MUTATION_KINDS];

// Applies one or a few mutations to a refined program, and refines it again. False if what came out
// is no use.
bool mutate(struct mutator *mutator);
// Makes the next of all the changes that add one call on the program's objects, before its tracked
// call or after it. `*cursor` starts at 0. False if that is no use, or there are no more.
bool mutate_sweep(struct mutator *mutator, uint32_t *cursor);
// Notes that the latest program has run new code. True if only its values had changed.
bool mutate_credit(struct mutator *mutator);
// Adds a tracked call of `function` on the objects of the tracked call, and perhaps mutates that.
bool mutate_aim(struct mutator *mutator, const struct function *function);
// Replaces the program by a new one, for `function` unless that is NULL.
bool mutate_generate(struct mutator *mutator, const struct function *function);

#endif
