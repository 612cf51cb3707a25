// Makes a program smaller (Hopper, 3.3.3): first by calls, then by values.
//
// The caller runs each candidate and says whether it still does what matters, so one algorithm
// serves coverage and faults.
#ifndef PROG_REFINE_SHRINK_H
#define PROG_REFINE_SHRINK_H

#include "prog/prog.h"
#include "prog/rules/rules.h"

struct shrinker {
    struct prog best, candidate;
    struct buffer encoded; // The candidate.
    // When the candidate only lacks one call, that call in `best`; else NULL.
    struct stmt *removed;

    const struct rules *rules;
    bool thorough, keeps_rules;
    bool was_cut; // The array in hand has lost something since its cuts last began.
    size_t best_size;
    unsigned phase;
    uint32_t site, step; // Which call or value is being tried, and in which way.
};

// A zeroed shrinker may be started, and started again. If the program keeps the rules, so does
// every candidate. `thorough` also simplifies numbers, cuts arrays down to single elements, and
// leaves pointers alone, since a NULL would give the library an excuse. So would a false
// length, so it makes a plain number that is a true one follow its array, and an array that nothing
// measures keeps its size.
void shrink_start(struct shrinker *shrinker, const struct prog *prog, const struct rules *rules,
                  bool thorough);
// Makes the next candidate, which is no larger than `best` but for those lengths and for a NULL in
// place of a path. False when there is none.
bool shrink_next(struct shrinker *shrinker);
void shrink_judge(struct shrinker *shrinker, bool keep);
void shrink_free(struct shrinker *shrinker);

#endif
