#include "prog/technique.h"

#include <stdlib.h>
#include <string.h>

#define VARIABLE "CALLFUZZ_WITHOUT"

// A bit for each that is off, and bit TECHNIQUES for any other word.
static unsigned read_variable(void)
{
    static const char *const names[TECHNIQUES] = {"loops",   "callbacks", "variadic",  "macros",
                                                  "outputs", "sizes",     "languages", "snapshots",
                                                  "dye",     "oracles"};
    unsigned off = 0;
    for (const char *next = getenv(VARIABLE); next && *next; next += *next == ',') {
        size_t length = strcspn(next, ",");
        unsigned i = 0;
        while (i < TECHNIQUES &&
               (strlen(names[i]) != length || strncmp(names[i], next, length) != 0))
            i++;
        off |= 1U << i;
        next += length;
    }
    return off;
}

bool technique_is_on(enum technique technique)
{
    static bool is_read;
    static unsigned off;
    if (!is_read)
        off = read_variable();
    is_read = true;
    return !(off >> technique & 1);
}

bool technique_check(struct error *error)
{
    return !(read_variable() >> TECHNIQUES) ||
           error_set(error, VARIABLE " names no technique; choose from loops, callbacks, variadic, "
                                     "macros, outputs, sizes, languages, snapshots, dye and "
                                     "oracles, with commas between");
}
