// Follows each object through a program: who made it, and whether it may still be used.
//
// Objects that have met in a call form a family, since any of them may now point to any other.
// Releasing one ends the whole family, unless the rules say that it stood alone. That forbids some
// legal programs, but needs no knowledge of the library to forbid every use after release.
#ifndef PROG_GENERATE_LIFETIME_H
#define PROG_GENERATE_LIFETIME_H

#include "prog/prog.h"
#include "prog/rules/rules.h"

// Sets each `life` to what holds just before statement `end`.
void lifetime_until(struct prog *prog, const struct rules *rules, uint32_t end);
// Takes the next statement into account.
void lifetime_step(struct prog *prog, const struct rules *rules, struct stmt *stmt);

bool lifetime_is_dead(const struct stmt *stmt);
// The statement that stands for its family, or NULL if it is plain data.
struct stmt *lifetime_family(struct stmt *stmt);
bool lifetime_descends(const struct stmt *object, const struct stmt *ancestor);
// Whether `object` is an integer handle that was issued by no relative of `handle`, to which it
// then means nothing. `handle` may be NULL.
bool lifetime_is_foreign(struct stmt *object, struct stmt *handle);

// The statement that this one is a copy of, through any number of copies.
struct stmt *stmt_origin(struct stmt *stmt);
// What an argument stands for: the object whose address it is, or else its origin.
struct stmt *stmt_object(struct stmt *stmt);
// The same, but for a base of an object, that object.
struct stmt *stmt_whole(struct stmt *stmt);
// Whether it is a call that has `object` behind one of its arguments.
bool stmt_takes(const struct stmt *call, const struct stmt *object);
// Whether some argument of one call stands for the same as one of the other.
bool calls_share_object(const struct stmt *a, const struct stmt *b);

#endif
