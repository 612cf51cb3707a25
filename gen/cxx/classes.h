// What a class has, and what a caller may do with it.
#ifndef GEN_CXX_CLASSES_H
#define GEN_CXX_CLASSES_H

#include "base/table.h"
#include "gen/header/unit.h"

struct class
{
    CXCursor declaration;
    CXType type;
    const char *name;       // As its constructors have it.
    struct cursors members; // All that it declares. Those of a template's instance have its types.
    struct cursors fields;
    struct cursors bases; // The public ones, as specifiers.

    bool has_constructors, has_destructor; // That it declares.
    bool has_virtuals, has_virtual_destructor;
    bool has_state;  // Fields, its bases' included.
    bool is_plain;   // It is like a struct of C's, which a program may fill in.
    bool is_trivial; // Its end takes no code.
    bool is_view;    // It is trivial and has pointers, so what they lead to is another's.
    bool can_be_copied, can_be_default;
    bool needs_arguments; // Even a subclass has no constructor of it to call without any.
    bool is_abstract;

    // For the reader's own use.
    bool is_queued, is_taken;
};

// Start with `{.unit = unit}`.
struct classes {
    struct unit *unit;
    struct table by_tag;
};

// `type` must be a class, a struct or a union.
struct class *classes_get(struct classes *classes, CXType type);
// Whether it is a class that is not the standard library's, and that a program can name.
bool classes_is_usable(struct classes *classes, CXType type);
// Whether the model can hold the type as it would in C. A pointer to a usable class counts.
bool classes_is_plain(struct classes *classes, CXType type);
void classes_free(struct classes *classes);

// Whether it is a member or a function that any code may call.
bool classes_is_open(CXCursor declaration);

#endif
