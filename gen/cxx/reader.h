// What the parts that read C++ share.
//
// Each constructor, method, operator or function is lowered to a function of the model, with
// parameters that C could have, and with the C++ that makes the call from those. So programs, the
// mutator, the learner and the judge see an object as an opaque handle and a string as its bytes.
#ifndef GEN_CXX_READER_H
#define GEN_CXX_READER_H

#include "gen/cxx/classes.h"
#include "gen/cxx/spelling.h"
#include "gen/header/types.h"
#include "protocol/wire.h"

struct reader {
    struct api *api;
    struct unit *unit;
    struct types *types;
    struct classes *classes;
    struct class **queue; // Every class that is in the model, or whose members are.
    size_t queue_count;
};

// A function while it is lowered. Start with `{.reader = reader}`.
struct draft {
    struct reader *reader;
    struct function function;
    struct code code;
};

#define TEXT(reader, ...) arena_format(&(reader)->api->arena, __VA_ARGS__)

// draft.c

void reader_queue(struct reader *reader, struct class *class);
// The model's pointer to a class.
const struct type *reader_pointer(struct reader *reader, CXType class, bool is_const);
// These give the blank that stands for what they add.
const char *draft_param(struct draft *draft, struct param param);
const char *draft_object(struct draft *draft, const char *name, CXType class, bool is_const);
const char *draft_local(struct draft *draft, const char *name, const char *type, const char *from);
// Adds it to the model, under this name. With no result yet, it has none.
struct function *draft_finish(struct draft *draft, const char *name, const char *call);

// passing.c

enum way {
    BY_VALUE,
    BY_REFERENCE,
    BY_MOVE,
    BY_POINTER, // Only for a class that is not plain.
};

struct passing {
    CXType type; // Without the reference or the pointer.
    enum way way;
    bool is_const;
    const char *standard; // The name of its template in the standard library, or "".
};

struct passing passing_of(struct reader *reader, CXType type);
// Whether it is a string or a view of one.
bool passing_is_text(const struct passing *passing);
// Whether its objects are handles in the model.
bool passing_is_handle(struct reader *reader, const struct passing *passing);

// arguments.c: adds the parameters that stand for one of C++, and gives the argument. NULL, with
// nothing added, if the type is not supported.
const char *arguments_lower(struct draft *draft, CXType type, const char *name);

// results.c: sets the result, and gives what makes it of `call`. One that is of no use is dropped.
const char *results_lower(struct draft *draft, CXType type, const char *call);
// Likewise for a constructor, given its arguments with their brackets.
const char *results_construct(struct draft *draft, const struct class *class,
                              const char *arguments);

// callbacks.c

// The argument for a std::function, as by arguments_lower.
const char *callbacks_lower(struct draft *draft, CXType function, const char *name);
// Adds the constructor of a subclass whose methods are callbacks, if callers are to write one.
void callbacks_add_subclass(struct reader *reader, const struct class *class);

// helpers.c

// Whether a template of the standard library's has helpers that make and read its objects.
bool helpers_know(const char *standard);
// Adds what a class has but does not declare as a function.
void helpers_add(struct reader *reader, const struct class *class);
// Adds what gives a variable, if it holds an object.
void helpers_add_variable(struct reader *reader, CXCursor variable);

#endif
