#include "report/history.h"

#include "campaign/afl/instance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TIME_KEY ",time:"

enum {
    PLOT_LIMIT = 1 << 30,
    EDGES_COLUMN = 12, // Of plot_data, whose first is the time. Later versions only add columns.
    SAVE_SECONDS = 60, // How often afl-fuzz saves the time from which it would resume.
};

struct find {
    const char *path;
    double seconds;
    size_t order; // As qsort is not stable.
};

// Negative unless the text starts with a number that could be a count or a time.
static double number_at(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    return end > text && number >= 0 && number <= UINT32_MAX ? number : -1;
}

static bool read_row(const char *row, struct point *point)
{
    point->seconds = number_at(row);
    for (int i = 0; row && i < EDGES_COLUMN; i++) {
        row = strchr(row, ',');
        row = row ? row + 1 : NULL;
    }
    point->value = row ? number_at(row) : -1;
    return point->seconds >= 0 && point->value >= 0;
}

// After a kill, afl-fuzz's clock slips back to the time that it last saved. Without the saved
// figures, it starts again from zero.
static double clock_correction(double before, double now)
{
    if (now >= before)
        return 0;
    return before - now <= SAVE_SECONDS ? before - now : before;
}

static struct series read_plot_data(const char *instance, struct arena *arena)
{
    struct series series = {.name = file_name(instance)};
    struct buffer text = {0};
    if (!file_read(file_join(arena, instance, "plot_data"), PLOT_LIMIT, &text, NULL))
        text.size = 0;
    double before = 0, correction = 0;
    // A row without its line end is still being written.
    for (char *row = buffer_text(&text), *end; (end = strchr(row, '\n')); row = end + 1) {
        *end = '\0';
        struct point point;
        if (!read_row(row, &point))
            continue;
        correction += clock_correction(before, point.seconds);
        before = point.seconds;
        point.seconds += correction;
        ARENA_PUSH(arena, series.points, series.count, point);
    }
    buffer_free(&text);
    return series;
}

// On resuming, afl-fuzz gives a program a new number and the time 0, and appends its first name.
static double time_in_name(const char *name)
{
    double seconds = 0;
    for (const char *time = name; (time = strstr(time, TIME_KEY)); time++) {
        double own = strtod(time + strlen(TIME_KEY), NULL) / 1000;
        if (own > seconds && own <= UINT32_MAX)
            seconds = own;
    }
    return seconds;
}

// A copy from another instance has no time, and goes last so that its original is what counts.
static void add_finds(const char *instance, struct arena *arena, struct find **finds, size_t *count)
{
    struct file_list queue = {0};
    instance_queue(instance, arena, &queue);
    for (size_t i = 0; i < queue.count; i++) {
        const char *name = file_name(queue.paths[i]);
        double seconds = strstr(name, ",sync:") ? INFINITY : time_in_name(name);
        ARENA_PUSH(arena, *finds, *count, ((struct find){queue.paths[i], seconds, *count}));
    }
}

static int compare_finds(const void *a, const void *b)
{
    const struct find *left = a;
    const struct find *right = b;
    if (left->seconds != right->seconds)
        return left->seconds < right->seconds ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

struct history history_read(const char *out, struct arena *arena)
{
    struct history history = {0};
    struct file_list instances = {0};
    struct find *finds = NULL;
    size_t count = 0;
    file_list(out, arena, &instances);
    for (size_t i = 0; i < instances.count; i++) {
        add_finds(instances.paths[i], arena, &finds, &count);
        struct series series = read_plot_data(instances.paths[i], arena);
        if (series.count == 0)
            continue;
        ARENA_PUSH(arena, history.entries.series, history.entries.count, series);
        history.seconds = MAX_OF(history.seconds, series.points[series.count - 1].seconds);
    }
    if (count)
        qsort(finds, count, sizeof *finds, compare_finds);
    history.found = arena_alloc(arena, (count + 1) * sizeof *history.found);
    for (size_t i = 0; i < count; i++) {
        ARENA_PUSH(arena, history.queue.paths, history.queue.count, finds[i].path);
        history.found[i] = isinf(finds[i].seconds) ? history.seconds : finds[i].seconds;
        history.seconds = MAX_OF(history.seconds, history.found[i]);
    }
    return history;
}
