// The mutations, and the helpers that they share.
#ifndef AFL_MUTATOR_MUTATIONS_MUTATIONS_H
#define AFL_MUTATOR_MUTATIONS_MUTATIONS_H

#include "afl-mutator/mutations/mutate.h"

// pick.c

// A value in some load, chosen by the weight that `weigh` gives it. False if all weigh 0.
bool pick_value(struct generator *generator, struct prog *prog,
                uint32_t (*weigh)(const struct value *value, const struct stmt *load),
                struct slot *slot);
// Any call, but the tracked one more often; NULL if there is none.
struct stmt *pick_call(struct generator *generator);
// An object that is alive before statement `end`, most likely a recent one, that `accept` takes.
struct stmt *pick_live(struct generator *generator, uint32_t end,
                       bool (*accept)(const struct stmt *object));

// The first call that is given a load, itself or by way of others.
struct taker {
    const struct stmt *call;   // NULL if there is none.
    const struct usage *usage; // Of the field that leads to the load, else of the argument.
};

struct taker pick_taker(struct generator *generator, const struct stmt *load);

// values.c

// Puts `size` bytes in place of `replaced` bytes at an offset.
struct edit {
    uint32_t offset, replaced;
    const uint8_t *bytes;
    uint32_t size;
};

// For a value that is a string or bytes. False if it cannot take the new size.
bool edit_bytes(struct generator *generator, struct slot *slot, struct edit edit);
bool mutate_integer(struct mutator *mutator);
bool mutate_float(struct mutator *mutator);
bool mutate_bytes(struct mutator *mutator);
bool mutate_element(struct mutator *mutator);
bool mutate_resize(struct mutator *mutator);
bool mutate_field(struct mutator *mutator);
bool mutate_null(struct mutator *mutator);

// compare.c
bool mutate_compare(struct mutator *mutator);

// sample.c
bool mutate_sample(struct mutator *mutator);

// calls.c
bool mutate_argument(struct mutator *mutator);
bool mutate_insert(struct mutator *mutator);
bool mutate_append(struct mutator *mutator);
// Adds a call of `function` on the tracked call's objects. False if it takes none of them.
bool add_call(struct generator *generator, const struct function *function, bool is_last);
bool mutate_repeat(struct mutator *mutator);
bool mutate_remove(struct mutator *mutator);
bool mutate_update(struct mutator *mutator);
bool mutate_forge(struct mutator *mutator);

// fields.c
bool mutate_set_field(struct mutator *mutator);
bool mutate_setting(struct mutator *mutator);

// loops.c
bool mutate_loop(struct mutator *mutator);

// size.c
bool mutate_size(struct mutator *mutator);

// variadic.c
bool mutate_variadic(struct mutator *mutator);

// splice.c
bool mutate_graft(struct mutator *mutator);
bool mutate_splice(struct mutator *mutator);
bool mutate_recall(struct mutator *mutator);

#endif
