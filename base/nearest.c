#include "base/nearest.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST = 128,
};

// The fewest insertions, deletions and replacements, case aside, that turn `a` into `b`.
static unsigned edit_distance(const char *a, const char *b, size_t b_length)
{
    unsigned row[LONGEST + 1];
    for (unsigned j = 0; j <= b_length; j++)
        row[j] = j;
    for (; *a; a++) {
        unsigned diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            bool same = tolower((unsigned char)*a) == tolower((unsigned char)b[j - 1]);
            unsigned best = MIN_OF(diagonal + !same, MIN_OF(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[b_length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    size_t length = strlen(name);
    if (length == 0 || length > LONGEST || strlen(nearest->word) > LONGEST)
        return;
    unsigned distance = edit_distance(nearest->word, name, length);
    if (distance <= (length + 4) / 4 && distance < length &&
        (!nearest->best || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}

const char *nearest_hint(struct nearest *nearest)
{
    if (!nearest->best)
        return "";
    snprintf(nearest->hint, sizeof nearest->hint, "; did you mean %s?", nearest->best);
    return nearest->hint;
}
