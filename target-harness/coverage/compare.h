// Logs what the library gives to strcmp, memcmp and their kin, in a program whose driver asks.
#ifndef HARNESS_COVERAGE_COMPARE_H
#define HARNESS_COVERAGE_COMPARE_H

#include <stdbool.h>
#include <stddef.h>

// Call it before anything compares strings.
void compare_start(void);
// Logs what any two pointers lead to, if both are text.
void compare_note_if_text(const void *site, const void *left, const void *right);
// Logs at most `size` bytes of each, if comparisons are wanted.
void compare_note(const void *site, const void *left, const void *right, size_t size, bool is_text);

#endif
