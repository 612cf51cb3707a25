// The root cause of a fault, as far as its stack shows it: the same for every route to one mistake.
#ifndef TRIAGE_CAUSE_H
#define TRIAGE_CAUSE_H

#include "prog/prog.h"
#include "triage/finding.h"

struct cause {
    // Of its kind and its place. It holds no line or route, and an address only for code that has
    // neither a name nor an unwind table.
    uint64_t key;
    const char *kind;
    const char *place;    // The function that it is in, or the library if that has no name.
    const char *function; // The API's.
    struct stack stack;
};

// Its stack is as from symbols_resolve.
struct cause cause_of(struct symbols *symbols, const struct shared_fault *fault,
                      const struct prog *prog, struct arena *arena);
// Sets the key, the kind and the place of a cause that has its function. `frame` may be NULL.
void cause_locate(struct cause *cause, const struct frame *frame, const struct shared_fault *fault,
                  struct arena *arena);
// Recursion runs out of stack anywhere in its cycle, so the cycle is known by its first name. NULL
// if the stack shows none.
const struct frame *cause_cycle(const struct stack *stack);

// Sets what a finding says of its fault: the kind, the function, the symptom and the stack.
void cause_describe(const struct cause *cause, const struct shared_fault *fault,
                    struct arena *arena, struct finding *finding);
// A finding's id. `place` must be fit for a folder's name.
const char *cause_make_id(struct arena *arena, const char *place, const char *kind, uint64_t key);

#endif
