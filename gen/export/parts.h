// The parts of export, which call one another and which nothing outside this folder uses.
#ifndef GEN_EXPORT_PARTS_H
#define GEN_EXPORT_PARTS_H

#include "api/code.h"
#include "gen/export/exporter.h"

// type.c: the model's types in C.

// A declaration such as `int (*name)[2]`. With "" for a declarator, it is the type's name.
const char *export_declare(struct exporter *exporter, const struct type *type,
                           const char *declarator);
// Whether C has no name for what the type is made from, so that the file declares a look-alike.
bool export_is_nameless(const struct exporter *exporter, const struct type *type);
// Whether C converts one pointer to the other without a warning.
bool export_converts(const struct exporter *exporter, const struct type *to,
                     const struct type *from);
// A word for a variable of this type.
const char *export_type_word(struct exporter *exporter, const struct type *type);

// literal.c: numbers and bytes as C's literals.

// By its enumerator, if it has one.
const char *export_integer(struct exporter *exporter, const struct type *type, uint64_t bits);
// A string literal. A long one has several lines, and starts with a line end.
const char *export_string(struct exporter *exporter, const uint8_t *bytes, size_t size);
// Whether a literal can give exactly the bytes of a value that is zero, bytes or a string.
bool export_has_literal(const struct value *value);
// That literal, or the list that initialises an array.
const char *export_literal(struct exporter *exporter, const struct value *value);

// expr.c: places and single values as C expressions. Making one may first add lines to the body,
// for the checks that end a program quietly.

// Somewhere that holds a value.
struct cell {
    const char *text;
    const struct type *type;
    uint8_t bit_width;
    bool is_pointee;   // `text` is its address.
    bool is_const;     // C may refuse to assign to it.
    bool is_packed;    // It may be misaligned.
    bool is_anonymous; // A member with no name: `text` is what holds it, `offset` bytes before.
    uint32_t offset;
};

struct expr {
    const char *text;
    const struct type *type;
    bool is_constant; // An integer that is `bits`, or a null pointer.
    uint64_t bits;
    bool is_stub;
};

// A statement's object, which must have a variable.
struct cell export_cell(struct exporter *exporter, const struct stmt *stmt);
// A field or an element of it.
struct cell export_step(struct exporter *exporter, struct cell cell, uint32_t step);
struct cell export_place(struct exporter *exporter, const struct place *place);
const char *export_lvalue(struct exporter *exporter, struct cell cell);
// Its address, as a pointer of type `to`, or for memcpy if that is NULL.
const char *export_address(struct exporter *exporter, struct cell cell, const struct type *to);

// The same for a statement's object, whose variable then counts as used.
const char *export_object_address(struct exporter *exporter, const struct stmt *stmt,
                                  const struct type *to);
const char *export_cast(struct exporter *exporter, const struct type *to, const char *text);
// A `void *` as another pointer, which only C++ needs a cast for.
const char *export_from_void(struct exporter *exporter, const struct type *to, const char *text);
// What a statement's object holds now.
struct expr export_operand(struct exporter *exporter, const struct stmt *stmt);
// Any value but a group, a string or bytes that have no literal.
struct expr export_value(struct exporter *exporter, const struct value *value);
// The text that converts as the interpreter does. `bit_width` is 0 unless for a bit-field.
const char *export_convert(struct exporter *exporter, struct expr expr, const struct type *to,
                           unsigned bit_width);
// The bytes in an object, with or without a string's terminator.
struct expr export_size(struct exporter *exporter, const struct stmt *stmt, bool with_terminator);

// plan.c: decides how each object of a program appears in C.

// Fills in `objects` and `rest`.
void export_plan(struct exporter *exporter);
// Whether a driver takes this value, or any in it, from its input.
bool export_is_free(const struct exporter *exporter, const struct value *value);
// Whether the harness saw an access outside this statement's object.
bool export_is_overrun(const struct exporter *exporter, const struct stmt *stmt);

// load.c: making objects and storing into them.

// Names a statement's variable, and gives the name.
const char *export_name(struct exporter *exporter, const struct stmt *stmt);
// Declares the variable of a FORM_POINTER object, and gives it zeroed memory.
void export_allocate(struct exporter *exporter, const struct stmt *stmt);
void export_load(struct exporter *exporter, const struct stmt *load);
void export_update(struct exporter *exporter, const struct stmt *update);

// stmt.c: statements as lines of C.

// Writes those from index `first` up to `end`, which make one function.
void export_stmts(struct exporter *exporter, uint32_t first, uint32_t end);
// What comes before a value that becomes the statement's object.
const char *export_receiver(struct exporter *exporter, const struct stmt *stmt);
// Notes the directives that the file needs in order to call a function.
void export_prepare_call(struct exporter *exporter, const struct function *function);

// cxx.c: calls of C++.

// Whether an argument is part of a string that the call spells out, and so needs no object.
bool export_is_spelt_out(const struct exporter *exporter, const struct stmt *call, uint32_t i);
// It first adds the lines that declare the call's locals.
const char *export_cxx_call(struct exporter *exporter, const struct stmt *call);
bool export_may_throw(const struct exporter *exporter, const struct stmt *call);
bool export_is_never_null(const struct exporter *exporter, const struct stmt *stmt);
// Adds a statement, with what catches any exception.
void export_attempt(struct exporter *exporter, const char *statement);
// Adds all the lines of a call. `remark` ends the one that makes it.
void export_cxx_statement(struct exporter *exporter, const struct stmt *call, const char *remark);

// file.c: a file statement as a line of C.

void export_file(struct exporter *exporter, const struct stmt *file);

// stub.c: the functions that stand for a program's callbacks in an exported file.

// Gives the name of a function for a callback value. One that acts on an object has a `supply`: the
// C for its result, or for its stream's address and size. A line is first added that stores it.
const char *export_stub(struct exporter *exporter, const struct value *value, const char *supply);

// body.c: the statements that run inside a callback.

// Defines their function, and has it wait for the call whose lines start at that offset of `body`.
void export_body(struct exporter *exporter, size_t call_start);
// The lines with which the callback's stub runs that function.
const char *export_body_start(struct exporter *exporter, const struct words *arguments);
void export_argument(struct exporter *exporter, const struct stmt *argument);

// exhibit.c: what shows a leak, a difference between runs, or a failure.

// Appends the part of the first comment that says how to see the fault.
void export_explain(const struct exporter *exporter, bool has_asan, struct buffer *out);
// Whether a call's result needs a variable for that.
bool export_is_exhibited(const struct exporter *exporter, const struct stmt *stmt);
// These go round the line of each call.
void export_before_call(struct exporter *exporter, const struct stmt *call);
void export_after_call(struct exporter *exporter, const struct stmt *call);
// The last lines of `main`.
const char *export_ending(struct exporter *exporter);

// release.c: what a driver owns, going by the rules.

// These go round the lines of each statement in turn, and keep every `life` up to date. The first
// gives up what a call releases; the second, what it takes over, and claims what it made.
void export_release_before(struct exporter *exporter, struct stmt *stmt);
void export_release_after(struct exporter *exporter, const struct stmt *stmt);

// helpers.c: the small functions that an exported file may need. Each is written once, on first
// use.

// Gives the name that one of those in gen/snippets/helpers.c has in this file.
const char *export_helper(struct exporter *exporter, const char *name);
bool export_has_helper(const struct exporter *exporter, const char *name);

// caller.c: a function that gives a macro variables for arguments, or one that calls a function
// with a va_list. The latter takes the other arguments, 0, and the list.
const char *export_caller(struct exporter *exporter, const struct function *function);

#endif
