// Checks on a program's two forms.
#ifndef TESTS_SUPPORT_FORMS_H
#define TESTS_SUPPORT_FORMS_H

#include "base/buffer.h"
#include "prog/prog.h"

// A toy program with every kind of value, and of statement outside a callback, spelt as it prints.
#define EVERYTHING_PATH "tests/fixtures/toy/everything.txt"

// Checks that a program is valid, and that it comes back the same from its text and, unless it is
// too large as a whole, from its binary form.
void forms_assert_lossless(const struct prog *prog);
// Gives an edited binary program the hash that its skeleton now has.
void forms_rehash(struct buffer *binary);
// Where a binary program's payload starts.
size_t forms_payload_start(const struct buffer *binary);

#endif
