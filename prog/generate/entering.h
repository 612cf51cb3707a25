// A callback's parameters are a source of handles. This opens a callback's body, and takes them.
#ifndef PROG_GENERATE_ENTERING_H
#define PROG_GENERATE_ENTERING_H

#include "prog/generate/generate.h"

// Whether no call can give a first handle of this sort, so that only a callback might.
bool entering_is_only_source(const struct rules *rules, const struct sort *sort);
// The sort of handle that a parameter of a function type gives, itself or as an array; else NULL.
const struct sort *entering_sort_of(const struct rules *rules, const struct type *signature,
                                    uint32_t parameter);
// Whether a function takes a callback that is given this sort, as an argument or in a struct.
bool entering_takes_callback_for(const struct rules *rules, const struct function *function,
                                 const struct sort *sort);

// Picks a callback that may have a body, in the loads from index `first` up to `end`. With a sort,
// it must be given that. False if there is none.
bool entering_pick(struct generator *generator, uint32_t first, uint32_t end,
                   const struct sort *sort, struct slot *callback);
// Ends the program with `call`, and enters the callback during that. No call stays tracked.
struct stmt *entering_open(struct generator *generator, struct slot *callback, struct stmt *call);
// Inserts a statement that takes a handle from the callback's arguments: one of that sort, or for
// NULL of any. NULL if the generator is in no body, or the callback has none.
struct stmt *entering_take(struct generator *generator, const struct sort *sort);

#endif
