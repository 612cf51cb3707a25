// What the two halves of the text parser share: parse.c reads statements, parse_value.c values.
#ifndef PROG_TEXT_PARSE_H
#define PROG_TEXT_PARSE_H

#include "prog/prog.h"
#include "prog/text/scan.h"

struct parser {
    struct scanner scanner;
    struct prog *prog;
    struct table labels; // Statements by the number that the text gave them.
    size_t items;        // Made so far, in all groups.
};

// `<n>`, of any statement, or of one that has an object.
struct stmt *parse_label(struct parser *parser);
struct stmt *parse_reference(struct parser *parser);
// `<n>` or `<n>[path]`.
bool parse_place(struct parser *parser, struct place *place);
// A value of `value->type`.
bool parse_value(struct parser *parser, struct value *value, unsigned depth);

#endif
