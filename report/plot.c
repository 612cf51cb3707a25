// Positions are percentages of the picture, and only the lines are stretched to fit it, so that
// labels keep their size in a narrow window.
#include "report/plot.h"

#include "base/memory.h"
#include "report/html.h"

#include <math.h>

enum {
    MOST_TICKS = 5,
    COLOURS = 6, // Classes s0 and up, in the page's style.
};

// Points that are closer than this percentage of the time axis are drawn as one.
#define RESOLUTION 0.1

struct axis {
    double unit; // What a label's 1 stands for.
    double step; // In units.
    int ticks;   // After the one at 0.
};

// Steps are 1, 2 or 5 times a power of ten.
static struct axis axis_for(double most, double unit)
{
    double least_step = MAX_OF(most / unit / MOST_TICKS, 1);
    double power = pow(10, floor(log10(least_step)));
    double step = power;
    if (step < least_step)
        step = 2 * power;
    if (step < least_step)
        step = 5 * power;
    if (step < least_step)
        step = 10 * power;
    return (struct axis){unit, step, (int)MAX_OF(ceil(most / unit / step), 1)};
}

static double percent_along(const struct axis *axis, double value)
{
    return 100 * value / (axis->unit * axis->step * axis->ticks);
}

static const struct time_unit {
    const char *name;
    double seconds;
} time_units[] = {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}};

static const struct time_unit *time_unit_for(double seconds)
{
    size_t i = COUNT_OF(time_units) - 1;
    while (i > 0 && seconds < 3 * time_units[i].seconds)
        i--;
    return &time_units[i];
}

static void draw_axes(const struct axis *across, const struct axis *up, struct buffer *out)
{
    for (int i = 0; i <= up->ticks; i++) {
        double y = 100 - 100.0 * i / up->ticks;
        buffer_format(out,
                      "<line class=%s x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>"
                      "<text class=y x=-8 y=\"%.2f%%\" dy=4>%.0f</text>\n",
                      i ? "grid" : "axis", y, y, y, i * up->step);
    }
    for (int i = 0; i <= across->ticks; i++) {
        double x = 100.0 * i / across->ticks;
        buffer_format(out,
                      "<line class=%s y2=\"100%%\" x1=\"%.2f%%\" x2=\"%.2f%%\"/>"
                      "<text class=x x=\"%.2f%%\" y=\"100%%\" dy=18>%.0f</text>\n",
                      i ? "grid" : "axis", x, x, x, i * across->step);
    }
}

// A count holds until the next point, so the line is made of steps. It ends in a dot.
static void draw_series(const struct series *series, size_t colour, const struct axis *across,
                        const struct axis *up, struct buffer *out)
{
    buffer_format(
        out, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=none><path class=s%zu d=\"", colour);
    double x = 0, y = 0;
    for (size_t i = 0; i < series->count; i++) {
        double next_x = percent_along(across, series->points[i].seconds);
        if (i > 0 && i + 1 < series->count && next_x - x < RESOLUTION &&
            percent_along(across, series->points[i + 1].seconds) - x < RESOLUTION)
            continue;
        x = next_x;
        y = 100 - percent_along(up, series->points[i].value);
        buffer_format(out, "%c%.2f%c%.2f", i ? 'H' : 'M', x, i ? 'V' : ' ', y);
    }
    buffer_format(out, "\"/></svg><circle class=s%zu cx=\"%.2f%%\" cy=\"%.2f%%\" r=\"4\"/>\n",
                  colour, x, y);
}

void plot_draw(const struct plot *plot, const char *quantity, struct buffer *out)
{
    struct point most = {0};
    for (size_t i = 0; i < plot->count; i++) {
        for (size_t j = 0; j < plot->series[i].count; j++) {
            most.seconds = MAX_OF(most.seconds, plot->series[i].points[j].seconds);
            most.value = MAX_OF(most.value, plot->series[i].points[j].value);
        }
    }
    const struct time_unit *unit = time_unit_for(most.seconds);
    struct axis across = axis_for(most.seconds, unit->seconds);
    struct axis up = axis_for(most.value, 1);

    html_add(out, "<h3>%s</h3><div class=plot><svg role=img aria-label=\"%s, over time\">\n",
             quantity, quantity);
    draw_axes(&across, &up, out);
    html_add(out, "<text class=x x=\"50%%\" y=\"100%%\" dy=38>Time spent fuzzing (%s)</text>\n",
             unit->name);
    for (size_t i = 0; i < plot->count; i++)
        draw_series(&plot->series[i], i % COLOURS, &across, &up, out);
    html_add(out, "</svg></div><ul class=legend>");
    for (size_t i = 0; i < plot->count; i++) {
        const struct series *series = &plot->series[i];
        html_add(out, "<li><i class=s%u></i>%s: %u</li>", (unsigned)(i % COLOURS), series->name,
                 (unsigned)series->points[series->count - 1].value);
    }
    html_add(out, "</ul>\n");
}
