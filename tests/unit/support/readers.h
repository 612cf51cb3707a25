// A fuzz target for each reader of callfuzz's own files. tests/unit/readers_test.c runs them from a
// seed, and bench/readers.sh under libFuzzer.
#ifndef TESTS_SUPPORT_READERS_H
#define TESTS_SUPPORT_READERS_H

#include "base/buffer.h"

#include <stdbool.h>

struct reader {
    const char *name;
    // Whether the input was accepted. It aborts if a refusal has no message, or if what was read
    // does not come back the same from being written and read again.
    bool (*read)(const uint8_t *data, size_t size);
    const char *samples; // Patterns of files that it accepts, with spaces between.
};

// It ends with a zeroed one.
extern const struct reader readers[];

struct samples {
    struct buffer items[64];
    size_t count;
};

// Appends a reader's samples, which the caller frees.
void reader_samples(const struct reader *reader, struct samples *samples);

#endif
