// Follows a value backwards along its def-use chain, within one function.
#ifndef LEARN_SOURCE_CHAINS_H
#define LEARN_SOURCE_CHAINS_H

#include "learn/source/bitcode.h"

enum root_kind {
    ROOT_NONE,
    ROOT_PARAM,
    ROOT_POINTEE, // What a parameter points to.
    ROOT_FIELD,   // Of any struct of one type.
};

// Where a chain starts.
struct root {
    enum root_kind kind;
    uint64_t id; // A parameter's position, or a hash of the field.
};

static inline bool root_equal(struct root a, struct root b)
{
    return a.kind == b.kind && a.id == b.id;
}

// An integer as `base * scale + delta`.
struct term {
    LLVMValueRef base;
    int64_t scale, delta;
};

// A variable that a loop moves on.
struct counter {
    LLVMValueRef start;
    bool is_steady;
    int64_t step; // In bytes for a pointer. Unless it is steady, only the sign counts.
};

// A pointer as `root + offset + index * stride`, which a loop may have moved on.
struct address {
    struct root root;
    int64_t offset;
    LLVMValueRef index; // May be NULL.
    uint64_t stride;
    LLVMValueRef cursor; // The loop's variable, or NULL.
    bool is_inner;       // It then goes into a field of that element.
};

enum {
    MOST_ROOTS = 4,
};

struct roots {
    struct root items[MOST_ROOTS];
    unsigned count;
};

// The root that a value is, conversions aside.
struct root chains_root(LLVMValueRef value);
// The field that a pointer is the address of.
struct root chains_field(LLVMValueRef pointer);
struct term chains_term(LLVMValueRef integer);
// False unless the value is a loop's variable.
bool chains_counter(LLVMValueRef value, struct counter *counter);
// False unless the pointer has such a form.
bool chains_address(LLVMValueRef pointer, struct address *address);
// The roots that an integer grows with.
struct roots chains_causes(LLVMValueRef integer);
// Where an integer is one of several by some condition, as the smaller of two is: puts at most
// MOST_ROOTS of those in `choices`, and gives how many.
unsigned chains_choices(LLVMValueRef value, LLVMValueRef *choices);

#endif
