#include "cli/view.h"

#include "base/clock.h"
#include "cli/allow.h"
#include "triage/plain.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    DRAW_SECONDS = 1,
    // Fuzzing gets at least this many times as long as looking at it takes.
    IDLE_FACTOR = 50,
    LONGEST_DRAW_GAP = 10,
    FIRST_LINE_SECONDS = 5, // The gap between lines then grows with the campaign's age.
    LONGEST_LINE_GAP = 600,
    FIXED_ROWS = 10, // Of the block: all but those of instances.
};

void view_open(struct view *view, const struct campaign *campaign)
{
    bool on_terminal = isatty(STDOUT_FILENO);
    *view = (struct view){.on_terminal = on_terminal,
                          .due = on_terminal ? DRAW_SECONDS : FIRST_LINE_SECONDS};
    glance_open(&view->glancer, campaign);
}

void view_close(struct view *view)
{
    glance_close(&view->glancer);
}

static void print_line(const struct glance *glance, double elapsed)
{
    if (!glance->function_total) {
        printf("%5.0f s: %.0f inputs a second, queue %zu, crashes %zu, findings %zu\n", elapsed,
               glance->speed, glance->queue, glance->unexplained, glance->findings);
        return;
    }
    printf("%5.0f s: %.0f programs a second, functions %u of %u, queue %zu, rules %zu, "
           "unexplained faults %zu, findings %zu\n",
           elapsed, glance->speed, glance->reached, glance->function_total, glance->queue,
           glance->rules, glance->unexplained, glance->findings);
}

static void format_totals(const struct glance *glance, unsigned seconds, struct buffer *out)
{
    buffer_format(out, "\nTime        %u:%02u:%02u\n", seconds / 3600, seconds / 60 % 60,
                  seconds % 60);
    buffer_format(out, "Speed       %.0f programs a second\n", glance->speed);
    if (glance->function_total) {
        buffer_format(out, "Functions   %u of %u reached\n", glance->reached,
                      glance->function_total);
        buffer_format(out, "Rules       %zu learned\n", glance->rules);
        buffer_format(out, "Faults      %zu that no rule explains\n", glance->unexplained);
    } else {
        buffer_format(out, "Crashes     %zu\n", glance->unexplained);
    }
    buffer_format(out, "Findings    %zu at the last triage (bugs: %zu)\n", glance->findings,
                  glance->bugs);
}

static void format_instances(const struct glance *glance, size_t room, struct buffer *out)
{
    struct arena arena = {0};
    for (size_t i = 0; i < glance->instance_count && i < room; i++) {
        const struct glance_instance *instance = &glance->instances[i];
        buffer_format(out, "  %-24.24s queue %-7zu ", plain_text(&arena, instance->name),
                      instance->queue);
        if (instance->pulse.is_alive)
            buffer_format(out, "%.0f a second\n", instance->pulse.speed);
        else
            buffer_format(out, "idle, or on another machine\n");
    }
    if (glance->instance_count > room)
        buffer_format(out, "  and %zu more\n", glance->instance_count - room);
    arena_free(&arena);
}

// A block that wrapped or scrolled could not be drawn over, so it is cut to the terminal's size.
static void draw(struct view *view, const struct glance *glance, double elapsed)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_row || !size.ws_col)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    struct buffer block = {0};
    format_totals(glance, (unsigned)elapsed, &block);
    format_instances(glance, (size_t)MAX_OF(size.ws_row - FIXED_ROWS, 0), &block);
    if (view->height)
        printf("\r\033[%uA\033[J", view->height);
    view->height = 0;
    for (const char *line = buffer_text(&block); *line; view->height++) {
        int length = (int)strcspn(line, "\n");
        printf("%.*s\n", MIN_OF(length, size.ws_col - 1), line);
        line += length + 1;
    }
    buffer_free(&block);
}

void view_update(struct view *view, double elapsed)
{
    if (elapsed < view->due)
        return;
    double start = clock_now();
    struct glance glance = glance_take(&view->glancer);
    if (view->on_terminal) {
        draw(view, &glance, elapsed);
        double gap = fmin((clock_now() - start) * IDLE_FACTOR, LONGEST_DRAW_GAP);
        view->due = elapsed + fmax(gap, DRAW_SECONDS);
    } else {
        allow_print_denied();
        print_line(&glance, elapsed);
        view->due += fmin(view->due, LONGEST_LINE_GAP);
    }
    fflush(stdout);
}
