// What a user lets a library see beyond the sandbox's defaults, and what it was denied. The first
// is a file of lines in the campaign folder, which every harness reads as it starts.
#ifndef PROTOCOL_ALLOWED_H
#define PROTOCOL_ALLOWED_H

#include <stdint.h>
#include <string.h>

#define ALLOWED_FILE "sandbox.allow"
// Links, named 0, 1 and so on, to the folders of a project whose tests are drivers.
#define ALLOWED_PROJECT "lib/project"

// A line starts with one of these. A harness passes over any other.
#define ALLOWED_VARIABLE "env "
#define ALLOWED_PATH "read "

// Names a file that holds `struct denied_reads`.
#define DENIED_VARIABLE "CALLFUZZ_DENIED"

enum {
    LIMIT_ALLOWED_SIZE = 64 << 10,
    DENIED_PATHS = 32,
};

// Passes over a byte-order mark.
static inline char *allowed_skip_mark(char *text)
{
    return text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
}

// Filled from the start, by any number of harnesses. A library can scribble on it.
struct denied_reads {
    struct denied_read {
        uint64_t hash;   // Never 0 once it is taken.
        char path[1024]; // Or, if it does not start with '/', the name of a variable.
    } items[DENIED_PATHS];
};

#endif
