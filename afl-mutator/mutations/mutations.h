// The mutations, and the helpers that they share.
#ifndef AFL_MUTATOR_MUTATIONS_MUTATIONS_H
#define AFL_MUTATOR_MUTATIONS_MUTATIONS_H

#include "afl-mutator/mutations/mutate.h"

#define MUTATION(name, ...) bool mutate_##name(struct mutator *mutator);
#include "afl-mutator/mutations/mutations.def"

// pick.c

enum {
    MOST_CHILL = 4,
};

// A value in some load, chosen by the weight that `weigh` gives it. False if all weigh 0.
bool pick_value(struct generator *generator, struct prog *prog,
                uint32_t (*weigh)(const struct value *value, const struct stmt *load),
                struct slot *slot);
// Any call, but the tracked one more often; NULL if there is none.
struct stmt *pick_call(struct generator *generator);
// An argument of such a call, but no va_list.
bool pick_argument(struct generator *generator, struct slot *slot);
// Any statement of a kind, or NULL.
struct stmt *pick_stmt(struct generator *generator, enum stmt_kind kind);
// An object that is alive before statement `end`, most likely a recent one, that `accept` takes.
struct stmt *pick_live(struct generator *generator, uint32_t end,
                       bool (*accept)(const struct stmt *object));

// Whether it loads bytes that may be replaced by any number of others.
bool pick_is_text(const struct stmt *load);

// The first call that is given a load, itself or by way of others.
struct taker {
    const struct stmt *call;   // NULL if there is none.
    const struct usage *usage; // Of the field that leads to the load, else of the argument.
};

struct taker pick_taker(struct generator *generator, const struct stmt *load);
// A hash of that call's function and of the parameter or field; 0 if there is none.
uint64_t pick_taker_key(struct generator *generator, const struct stmt *load);

// arrays.c

// Puts `size` bytes in place of `replaced` bytes at an offset.
struct edit {
    uint32_t offset, replaced;
    const uint8_t *bytes;
    uint32_t size;
};

// For a value that is a string or bytes. False if it cannot take the new size.
bool edit_bytes(struct generator *generator, struct slot *slot, struct edit edit);

// fields.c

// Gives new buffers to the caller's own structs that a call takes, as it may have none left.
void renew_buffers(struct generator *generator, struct stmt *call);

// splice.c

// Makes an argument stand for the object of `source`, if that fits.
bool give_argument(struct generator *generator, struct slot *slot, struct stmt *source);

// calls.c

// The program so far becomes the setting for a new tracked call.
void append_call(struct generator *generator, const struct function *function);
// Adds a call of `function` on the tracked call's objects. False if it takes none of them.
bool add_call(struct generator *generator, const struct function *function, bool is_last);

#endif
