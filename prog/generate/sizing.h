// Arrays whose length is what a call gives, such as a bound or the bytes in a row.
#ifndef PROG_GENERATE_SIZING_H
#define PROG_GENERATE_SIZING_H

#include "prog/slot.h"

// Finds arguments for `function` among those of `call`, or the objects that have met them. Those
// that measure `array`, which may be NULL, are passed over. Lifetimes must be known up to `call`.
bool sizing_find_arguments(const struct prog *prog, const struct rules *rules,
                           const struct function *function, const struct stmt *call,
                           const struct stmt *array, struct stmt **arguments);
// Inserts, just before `call`, a call of `function` with those arguments; NULL if there are none.
struct stmt *sizing_insert_call(struct prog *prog, const struct rules *rules,
                                const struct function *function, struct stmt *call,
                                const struct stmt *array);

// Points an argument at a new array. With `row`, its elements point to rows of that length.
bool sizing_set(struct prog *prog, const struct rules *rules, struct slot *argument,
                struct extent extent, const struct extent *row);
// Whether it points to such an array, and nothing has happened since the sizes were asked for.
bool sizing_holds(const struct prog *prog, const struct rules *rules, const struct slot *argument,
                  struct extent extent, const struct extent *row);

#endif
