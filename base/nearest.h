// Suggests what a mistyped name was meant to be.
#ifndef BASE_NEAREST_H
#define BASE_NEAREST_H

// Start with `{.word = mistyped}`, and offer every name that would have been right.
struct nearest {
    const char *word;
    const char *best;
    unsigned distance;
    char hint[160];
};

void nearest_offer(struct nearest *nearest, const char *name);
// "; did you mean NAME?", or "" when nothing came close.
const char *nearest_hint(struct nearest *nearest);

#endif
