// A slot is somewhere in a program that holds a value: an argument, a field, an element, or a whole
// object. Rules, mutations and experiments all read and replace values through slots, and so need
// not care which of these they have.
#ifndef PROG_SLOT_H
#define PROG_SLOT_H

#include "prog/prog.h"
#include "prog/rules/rules.h"

// Rules about every element are applied one by one, so only this far into an array.
enum {
    SLOT_ELEMENTS = 1024,
};

struct slot {
    const struct type *type;
    const struct usage *usage; // May be NULL.
    struct stmt *user;         // What it needs must come before this statement.
    struct stmt **operand;     // Where `user` names a statement for it; or
    struct value *value;       // its part of the load `user`.
    // With neither, it is the object of `user`, which a call made; or, when `object` is set, a
    // field of that struct which a call may have changed. Setting it then inserts an update.
    struct stmt *object;
    uint32_t field;
};

struct slot slot_of_argument(const struct rules *rules, struct stmt *call, uint32_t argument);
struct slot slot_of_object(struct stmt *stmt);

// Goes to a field, an element or a pointee, as statement `reader` would find it. False where the
// program does not say what is there. Lifetimes must be known up to `reader`.
bool slot_step(struct prog *prog, const struct rules *rules, struct stmt *reader, struct slot *slot,
               uint32_t step);
// How many elements slot_step can reach from a pointer or an array. A zero sentinel is not one.
uint32_t slot_elements(const struct slot *slot);
// The slot at a rule's path in a call, taking element 0 for STEP_EACH.
bool slot_find(struct prog *prog, const struct rules *rules, struct stmt *call,
               const struct rule_path *path, struct slot *slot);

// The statement whose value it holds, if it holds one's.
struct stmt *slot_source(const struct slot *slot);
// The value that the program spells out for it; NULL if that comes from a call or a file.
struct value *slot_value(const struct slot *slot);
// The object whose address it holds, if it holds one's.
struct stmt *slot_pointee(const struct slot *slot);
bool slot_is_null(const struct slot *slot);

// A copy of its usage, or a blank one, for a caller to add demands to.
static inline struct usage slot_usage(const struct slot *slot)
{
    return slot->usage ? *slot->usage : (struct usage){.name = ""};
}

// A zero value of the slot's type, to be filled in and then set.
struct value slot_blank(const struct slot *slot);
// False if the slot is a call's, or the value needs something that cannot come before it.
bool slot_set(struct prog *prog, struct slot *slot, const struct value *value);
// The same for a value that value_set_reference makes.
bool slot_refer(struct prog *prog, struct slot *slot, enum value_kind kind, struct stmt *stmt);
// Where a value is the address of an object of another type than it points to, makes it a cast of a
// new pointer to that object.
void slot_cast_address(struct prog *prog, uint32_t *at, struct value *value);
// A statement that holds the slot's value, placed before `before`; NULL if there can be none.
struct stmt *slot_as_stmt(struct prog *prog, struct slot *slot, const struct stmt *before);

// The struct of the program's own whose field an update sets; else NULL.
struct stmt *update_object(const struct stmt *update, uint32_t *field);

#endif
