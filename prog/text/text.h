// Between a typed program and its text, which docs/reference/programs.md describes.
#ifndef PROG_TEXT_TEXT_H
#define PROG_TEXT_TEXT_H

#include "base/buffer.h"
#include "prog/prog.h"

enum {
    LIMIT_TEXT_SIZE = 8 * LIMIT_FILE_SIZE, // Escapes make text the longer form.
};

// Replaces `prog` with a valid program. An error starts with `name`, the line and the column.
bool text_parse(struct prog *prog, const char *name, const char *text, size_t size,
                struct error *error);

// These append. A statement has no line end.
void text_print(const struct prog *prog, struct buffer *out);
void text_print_stmt(const struct stmt *stmt, struct buffer *out);
// An integer of some type: an enumerator by its name.
void text_print_integer(const struct type *type, uint64_t bits, struct buffer *out);

// The words for the values of the enums in protocol/wire.h.
extern const char *const text_test_names[TEST_KINDS];
extern const char *const text_failure_names[FAILURES];
extern const char *const text_behaviour_names[CALLBACK_BEHAVIOURS];
extern const char *const text_form_names[FILE_FORMS];

#endif
