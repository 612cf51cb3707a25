// Samples for buffer and file arguments, from the user or written by the library, and which of them
// have suited which function.
#ifndef DICT_SAMPLES_H
#define DICT_SAMPLES_H

#include "api/api.h"
#include "base/rng.h"

#define SAMPLES_FOLDER "data" // In a campaign folder.

enum {
    LIMIT_SAMPLE_SIZE = 256 << 10,
    LIMIT_SAMPLES_SIZE = 256 << 20, // Of all that are loaded.
};

// A zeroed set is empty.
struct samples {
    struct arena arena;
    struct dictionary general;
    struct made **made; // What the library has written, by the function that did.
    uint32_t made_count;
    struct table made_by;
    struct table named;    // A dictionary for each parameter that has a subfolder.
    struct table suitable; // What is known of each parameter of each function.
    size_t size;
};

// A sample as it was chosen for one parameter.
struct sample {
    const struct word *word;
    struct suitable *taker;
};

struct sample_counts {
    uint32_t taken, too_large;
    const char *unknown; // A subfolder for a parameter that no function has, or NULL.
};

// Copies the files in and below `folder` into the campaign in `dir`.
bool samples_import(struct api *api, const char *dir, const char *folder,
                    struct sample_counts *counts, struct error *error);
bool samples_load(struct samples *samples, const char *dir, struct error *error);
void samples_free(struct samples *samples);

// Keeps what a call of `maker` has written, perhaps in place of something that it wrote earlier.
void samples_add(struct samples *samples, struct rng *rng, const struct function *maker,
                 const uint8_t *bytes, uint32_t size);

// One that has suited this parameter before, or the next that it has not had. Of the library's own,
// those that start like what it has `held` are preferred. False if there is none.
bool samples_pick(struct samples *samples, struct rng *rng, const struct function *function,
                  const char *parameter, struct word held, struct sample *sample);
// Notes that it led to new coverage.
void samples_credit(const struct sample *sample);

#endif
