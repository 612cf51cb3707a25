// Places and single values as C expressions. Making one may first add lines to the body, for the
// checks that end a program quietly.
#ifndef GEN_EXPORT_EXPR_H
#define GEN_EXPORT_EXPR_H

#include "gen/export/exporter.h"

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

// What a statement's object holds now.
struct expr export_operand(struct exporter *exporter, const struct stmt *stmt);
// Any value but a group, a string or bytes that have no literal.
struct expr export_value(struct exporter *exporter, const struct value *value);
// The text that converts as the interpreter does. `bit_width` is 0 unless for a bit-field.
const char *export_convert(struct exporter *exporter, struct expr expr, const struct type *to,
                           unsigned bit_width);
// The bytes in an object, with or without a string's terminator.
struct expr export_size(struct exporter *exporter, const struct stmt *stmt, bool with_terminator);

#endif
