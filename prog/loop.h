// Loops. A `repeat` statement runs earlier calls and updates again, so a program stays a plain
// list.
#ifndef PROG_LOOP_H
#define PROG_LOOP_H

#include "prog/prog.h"
#include "prog/rules/rules.h"

// How many of a loop's operands are its body. With STMT_FEEDS, an array and its source follow.
static inline uint32_t loop_length(const struct stmt *loop)
{
    return loop->operand_count - (loop->flags & STMT_FEEDS ? 2 : 0);
}

// Whether a call may be made again with the very same arguments, and its result be dropped.
// Lifetimes must be known up to where it would be.
bool loop_may_repeat(const struct rules *rules, struct stmt *call);
// Whether an array may be given other bytes for each round, as no rule has settled its contents.
bool loop_may_feed(const struct stmt *array);

// Ends the program with round `round` of a loop, from 0, spelt out as far as its body's statement
// number `last`. Gives the copy of that.
struct stmt *loop_peel(struct prog *prog, struct stmt *loop, uint32_t round, uint32_t last);

#endif
