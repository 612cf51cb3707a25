// Sample files for buffer and file arguments, and which of them have suited which function.
#ifndef DICT_SAMPLES_H
#define DICT_SAMPLES_H

#include "base/rng.h"
#include "prog/api.h"

#define SAMPLES_FOLDER "data" // In a campaign folder.

enum {
    LIMIT_SAMPLE_SIZE = 256 << 10,
    LIMIT_SAMPLES_SIZE = 256 << 20, // Of all that are loaded.
};

// A zeroed set is empty.
struct samples {
    struct arena arena;
    struct lexicon general;
    struct table named;    // A lexicon for each parameter that has a subfolder.
    struct table suitable; // What is known of each parameter of each function.
    size_t size;
};

// A sample as it was chosen for one parameter.
struct sample {
    struct word word;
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

// One that has suited this parameter before, or the next that it has not had. False if there is
// none.
bool samples_pick(struct samples *samples, struct rng *rng, const struct function *function,
                  const char *parameter, struct sample *sample);
// Notes that it led to new coverage.
void samples_credit(const struct sample *sample);

#endif
