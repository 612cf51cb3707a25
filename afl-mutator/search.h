// The search for success. Coverage alone shares the time among thousands of entries, of which few
// lead to a function that has never worked. So a part of the time goes to those functions, in short
// bursts, and most of it to the ones that many others wait for.
//
// A burst either mutates one of the function's own attempts, or adds a call of it to a program in
// which a function on the same sort of object has worked. Chains grow so, one working call at a
// time.
#ifndef AFL_MUTATOR_SEARCH_H
#define AFL_MUTATOR_SEARCH_H

#include "afl-mutator/schedule.h"
#include "prog/rules/rules.h"

#define BURST_SECONDS 0.02 // At most.

struct burst {
    const struct function *function;
    const struct entry *parent;  // NULL if its programs are to be new.
    const struct entry *partner; // Another working program to borrow from, or NULL.
    bool appends;                // The parent lacks the function.
    uint32_t length;
};

// A zeroed search is empty.
struct search {
    struct arena arena;
    struct aim *aims;   // By function.
    struct table sorts; // What is known of each, by its name.
    double *sums;       // Of the weights, up to and including each function.
    uint32_t next_weighing;
    double share; // Of the time, as of the latest burst.
    double dry_seconds;
    double debt; // Seconds that other turns are to have before the next.
};

void search_free(struct search *search);
// Takes in a queue entry, whose tracked call covered so many edges.
void search_note(struct search *search, const struct rules *rules, struct rng *rng,
                 const struct entry *entry, uint32_t edges);
// Any entry in which a function that is named as a setter works on that sort; else NULL.
const struct entry *search_pick_setter(struct search *search, const struct sort *sort,
                                       struct rng *rng);
// True if the next turn is to be a burst.
bool search_begin(struct search *search, const struct rules *rules, struct rng *rng,
                  struct burst *burst);
// Call the first after a burst, and the second after any other turn.
void search_charge(struct search *search, double seconds);
void search_repay(struct search *search, double seconds);

#endif
