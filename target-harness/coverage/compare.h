// Logs what the library compares, in a program whose driver asks: what it gives to strcmp, memcmp
// and their kin, and the numbers that a back end sees.
#ifndef HARNESS_COVERAGE_COMPARE_H
#define HARNESS_COVERAGE_COMPARE_H

#include "target-harness/run.h"

// Call it before anything compares strings.
void compare_start(void);
// Logs what any two pointers lead to, if both are text.
void compare_note_if_text(const void *site, const void *left, const void *right);
// Logs at most `size` bytes of each, if comparisons are wanted.
void compare_note(const void *site, const void *left, const void *right, size_t size, bool is_text);

// Likewise for two integers of `size` bytes. Instrumented code comes here at every comparison.
static inline void compare_note_numbers(const void *site, enum comparison_kind kind, uint8_t size,
                                        uint64_t left, uint64_t right)
{
    if (run.comparisons && run.is_tracking)
        comparisons_add_numbers(run.comparisons, (uintptr_t)site, kind, size, left, right);
}

#endif
