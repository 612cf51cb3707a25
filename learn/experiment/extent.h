// Measures how much of an array a call touches, by giving it arrays of other sizes and contents.
#ifndef LEARN_EXPERIMENT_EXTENT_H
#define LEARN_EXPERIMENT_EXTENT_H

#include "learn/experiment/experiment.h"

enum content {
    CONTENT_LETTERS, // No zero byte, so nothing that reads to a terminator stops early.
    CONTENT_ZEROS,
    CONTENT_SPACES,
    CONTENT_DIGITS,
    CONTENT_NOISE,
    CONTENT_OWN, // The program's, over and over.
    CONTENTS,
};

enum {
    MOST_SETTINGS = 12,
    NEED_UNKNOWN = UINT32_MAX, // It never stopped overrunning, or something else went wrong.
};

// One array of an experiment's program, and what else a trial of it changes.
struct gauge {
    struct experiment *experiment;
    const struct site *array;
    enum content content;
    uint32_t filled; // If not 0, only so many elements have that content; the rest are zero.
    const struct site *numbers[MOST_SETTINGS];
    uint64_t settings[MOST_SETTINGS];
    uint32_t number_count;
    const struct site *text; // If set, it is given a string of `text_length`.
    uint32_t text_length;
    unsigned run_flags;
};

enum reading {
    READ_FITS,
    READ_OVERRUNS,
    READ_SPOILT, // The trial ended some other way.
};

// Runs with an array of `count` elements. Other arrays that could be overrun first are padded.
enum reading extent_try(const struct gauge *gauge, uint32_t count);
// The fewest elements that are not overrun.
uint32_t extent_need(const struct gauge *gauge);
// The bytes in one element of the array.
uint32_t extent_unit(const struct gauge *gauge);

#endif
