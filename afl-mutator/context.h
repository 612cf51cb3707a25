// What a program's edges are held against, besides all that is known: those of its tracked
// function. A worker, such as an encoder, often takes NULL or a made-up struct for its input and
// does little. So its calls on nothing but the library's own objects have a context to themselves,
// in which the way past each check is new again.
#ifndef AFL_MUTATOR_CONTEXT_H
#define AFL_MUTATOR_CONTEXT_H

#include "prog/prog.h"
#include "prog/rules/rules.h"

static inline uint32_t context_count(const struct api *api)
{
    return 2 * api->function_count;
}

// The number of its function, or for such a worker that has been given less, another.
uint32_t context_of(struct prog *prog, const struct rules *rules);

#endif
