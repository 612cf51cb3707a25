// How an object is released, going by the rules.
#ifndef PROG_GENERATE_RELEASE_H
#define PROG_GENERATE_RELEASE_H

#include "prog/prog.h"
#include "prog/rules/rules.h"
#include "protocol/scrutiny.h"

struct releaser {
    const struct function *function;
    uint32_t argument;
    bool by_address;
    bool needs_parent;
};

// These three need the object's lifetime to be known.

// Whether an argument is for the object's parent.
bool release_takes_parent(const struct usage *usage, const struct stmt *object);
// The likeliest for an object that has a maker. Its function is NULL if there is none.
struct releaser release_find(const struct rules *rules, const struct stmt *object);
// Gives the new call.
struct stmt *release_insert(struct prog *prog, const struct rules *rules, uint32_t at,
                            struct stmt *object, struct releaser releaser);

// A function other than `known` that releases objects of this sort, or NULL.
const struct function *release_find_other(const struct rules *rules, const struct sort *sort,
                                          const struct function *known);
// What a statement releases, or NULL.
struct stmt *release_object(const struct rules *rules, const struct stmt *call);
// Lists the statements that hold what the program has released for good, and gives their number.
uint32_t release_list(const struct prog *prog, const struct rules *rules,
                      struct letting_go list[SCRUTINY_RELEASES]);

#endif
