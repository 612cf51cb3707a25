// Callbacks with bodies. After `enter <callback> during <call>`, the rest of the program runs
// inside that callback, the first time that the call makes it. So a program stays a plain list, in
// the order in which its statements run.
#ifndef PROG_BODY_H
#define PROG_BODY_H

#include "prog/prog.h"
#include "prog/rules/rules.h"

// The program's `enter` statement, or NULL.
struct stmt *body_find(const struct prog *prog);

// These take that statement.
static inline struct stmt *body_callback(const struct stmt *enter)
{
    return enter->operands[0];
}

static inline struct stmt *body_call(const struct stmt *enter)
{
    return enter->operands[1];
}

static inline const struct type *body_signature(const struct stmt *enter)
{
    return body_callback(enter)->type->target;
}

// Whether a statement is the call during which the body runs, and so has no result.
static inline bool body_interrupts(const struct prog *prog, const struct stmt *stmt)
{
    return stmt->index + 1 < prog->count && prog->stmts[stmt->index + 1]->kind == STMT_ENTER;
}

// For a parameter of a function type that is an array of pointers, the one that counts them; else
// -1.
int body_counter(const struct type *signature, uint32_t parameter);
// The type of a parameter, or of an element of it. NULL if there is no such thing.
const struct type *body_argument_type(const struct type *signature, uint32_t parameter,
                                      bool is_element);

// What keeps a statement from being part of a body as it stands; else NULL.
const char *body_flaw(const struct prog *prog, struct stmt *stmt);

// Whether an object of this sort is calling back. Lifetimes must be known as far as the body.
bool body_is_calling_sort(const struct prog *prog, const struct sort *sort);
// The first statement of a body that may act on what is calling back: a call or an update of an
// object from outside the body or of the calling sort, a loop over statements from outside, or a
// call that takes no object, and so may act on the library as a whole. Few libraries say whether
// they allow that. It follows lifetimes to the end of a body.
struct stmt *body_find_reentry(struct prog *prog, const struct rules *rules);

#endif
