// Counts over time, as inline SVG.
#ifndef REPORT_PLOT_H
#define REPORT_PLOT_H

#include "base/buffer.h"

struct point {
    double seconds, value; // Neither is negative, and time never goes back.
};

struct series {
    const char *name;
    struct point *points;
    size_t count; // At least 1.
};

struct plot {
    struct series *series;
    size_t count;
};

// Appends the plot, and a legend with each series' last value. `quantity` labels the upright axis.
void plot_draw(const struct plot *plot, const char *quantity, struct buffer *out);

#endif
