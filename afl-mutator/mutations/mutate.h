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

enum {
    SWEEP_ROUNDS = 12,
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

// Which mutations are drawn.
enum focus {
    FOCUS_ANY,
    FOCUS_ANY_VALUES,
    FOCUS_VALUES,    // Those that need no log of comparisons.
    FOCUS_ARGUMENTS, // Those, and the ones that resize an array or fill in a field.
    FOCUS_COMPARE,   // The first is `compare`, and any others change values.
    FOCUS_TEXT,      // Likewise for `phrase`.
    FOCUS_CALLS,     // The first changes more than values.
};

// The mutations that made a program.
struct lineage {
    const char *names[4];
    unsigned count;
    struct sample sample; // The one that they put in, if it has a taker.
};

struct mutator {
    struct generator generator; // Its program is the one that is changed.
    // Gives another program to borrow from, or NULL. May be NULL if no call is added.
    struct prog *(*partner)(void *context);
    // Likewise, one whose tracked call is a setter for this sort, and works. May be NULL.
    struct prog *(*setter)(void *context, const struct sort *sort);
    // Likewise, what the library compared in the program as it was at first. May be NULL.
    struct clues *(*clues)(void *context);
    // The language of a text, or NULL. It may lower `*viable` to the bytes that are accepted.
    const struct language *(*language)(void *context, const struct stmt *text, uint32_t *viable);
    void *context;
    struct samples *samples; // May be NULL.
    bool ends_early;         // The parent does, so a call after its last would never be made.
    bool is_slow;            // The parent's tracked call is, so few children will get past it.
    enum focus focus;
    struct yields yields;
    // Of the latest program:
    struct lineage lineage;
    enum mutation_reach reach;
};

struct mutation {
    const char *name;
    unsigned weight;
    enum mutation_reach reach;
    // False, with the program as it was, when there is nothing of the kind to mutate.
    bool (*apply)(struct mutator *mutator);
};

extern const struct mutation mutations[MUTATION_KINDS];

// These four are false if what came out is no use. The first three take a refined program.

// Applies one or a few mutations.
bool mutate(struct mutator *mutator);
// Makes the next of all the changes that add one call on the program's objects, before its tracked
// call or after it. `*cursor` starts at 0, and ends at SWEEP_ROUNDS times the number of functions.
bool mutate_sweep(struct mutator *mutator, uint32_t *cursor);
// Adds a tracked call of `function` on the objects of the tracked call, and perhaps mutates that.
bool mutate_aim(struct mutator *mutator, const struct function *function);
// Replaces the program by a new one, for `function` unless that is NULL.
bool mutate_generate(struct mutator *mutator, const struct function *function);

// Refines what one of those has made. False if it is no use.
bool mutate_finish(struct mutator *mutator);
// Notes that a program has run new code.
void mutate_credit(struct mutator *mutator, const struct lineage *lineage);

#endif
