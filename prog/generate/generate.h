// Generates calls and values from their types: Algorithm 1 of the Hopper paper.
//
// The result is well typed and takes its handles from live objects. It is prog/refine/refine.h that
// makes it keep the rules, and adds the asserts after calls that may fail.
#ifndef PROG_GENERATE_GENERATE_H
#define PROG_GENERATE_GENERATE_H

#include "base/rng.h"
#include "prog/generate/pool.h"
#include "prog/slot.h"

struct generator {
    struct prog *prog;
    const struct rules *rules;
    struct rng *rng;
    struct pool *pool; // May be NULL.
    uint32_t at;       // Where statements go; it moves past each.
    bool tame;         // The simplest arguments that may work, and no calls beyond the needed ones.
    bool may_forge;    // Now and then, build a struct that only the library should.
    bool keeps_objects; // Make no new handle where a live one is at hand, and pass none as null.
    bool no_reuse;      // Make new handles, even where live ones are at hand.

    unsigned calls, nesting;     // How deep it is in producers, and in structs.
    unsigned macros;             // And in the arguments of initialiser macros.
    const struct function *goal; // The call that all this is for.
    struct stmt *kin;            // The first handle of the call in hand; others should be related.
};

// Replaces the program by one whose tracked call is of `function`.
void generate_program(struct generator *generator, const struct function *function);
// A function that may be tracked, by weight; NULL if the rules leave none.
const struct function *generate_target(struct generator *generator);
// A function that takes a sort, which must have users. If it takes a base of that, `*upcast` is
// what gives the base; else NULL.
const struct function *generate_user(struct generator *generator, const struct sort *sort,
                                     const struct function **upcast);

// Inserts a call and its arguments. Argument `given`, if there is one, is `operand`.
struct stmt *generate_call(struct generator *generator, const struct function *function,
                           uint32_t given, struct stmt *operand);
// Inserts a call that takes the statement `operand`, of sort `sort`, wherever it fits; else NULL.
struct stmt *generate_call_on(struct generator *generator, const struct function *function,
                              struct stmt *operand, const struct sort *sort);
// Inserts a call that may change what `call` does, on one of its arguments if it can.
struct stmt *generate_related(struct generator *generator, struct stmt *call);
// Inserts a call of a producer, and gives the statement that then holds the handle.
struct stmt *generate_product(struct generator *generator, const struct producer *producer);
// One of a sort's producers, favouring the cheap; NULL if none will do for `usage`.
const struct producer *generate_pick_producer(struct generator *generator, const struct sort *sort,
                                              const struct type *type, const struct usage *usage);
// Makes `value` stand for a handle or a struct: as it is, by address, or through the pointer.
void generate_refer(struct value *value, struct stmt *object);
// Whether that would give a value of `type`. A cast or an alias puts unlike types in one sort.
bool generate_can_refer(const struct type *type, const struct stmt *object);

// Fills in a value of `value->type`. `usage` may be NULL.
void generate_value(struct generator *generator, struct value *value, const struct usage *usage);
// Gives a slot a new value, with one more kind of rule in mind (RULE_ANY for none).
bool generate_slot(struct generator *generator, struct slot *slot, enum rule_kind also);

#endif
