// How `fuzz --changed` tells the mutator what to aim at: a variable with one digit for each of the
// library's edges.
#ifndef PROTOCOL_AIM_H
#define PROTOCOL_AIM_H

#include <stddef.h>
#include <stdint.h>

#define AIM_VARIABLE "CALLFUZZ_AIM"

enum closeness {
    CLOSENESS_NONE,
    CLOSENESS_FUNCTION, // In a function that has changed.
    CLOSENESS_LINE,     // At a line that has, or beside it.
};

// Of the closest edge that has a count. `counts` has `size` entries.
static inline enum closeness aim_closeness(const char *edges, const uint8_t *counts, size_t size)
{
    char closest = '0';
    for (size_t i = 0; edges && i < size && edges[i]; i++)
        if (counts[i] && edges[i] > closest)
            closest = edges[i];
    return closest - '0' > CLOSENESS_LINE ? CLOSENESS_LINE : (enum closeness)(closest - '0');
}

#endif
