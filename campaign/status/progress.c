#include "campaign/status/progress.h"

#include "base/clock.h"
#include "base/plain.h"
#include "campaign/allow.h"
#include "campaign/kind.h"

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

struct progress progress_start(struct campaign *campaign)
{
    bool on_terminal = isatty(STDOUT_FILENO);
    return (struct progress){{.campaign = campaign},
                             on_terminal,
                             .due = on_terminal ? DRAW_SECONDS : FIRST_LINE_SECONDS};
}

static void print_line(const struct live_stats *stats, bool has_api, double elapsed)
{
    if (!has_api) {
        printf("%5.0f s: %.0f inputs a second, queue %zu, crashes %zu, findings %zu\n", elapsed,
               stats->speed, stats->queue, stats->unexplained, stats->findings);
        return;
    }
    printf("%5.0f s: %.0f programs a second, functions %u of %u, queue %zu, rules %zu, "
           "unexplained faults %zu, findings %zu\n",
           elapsed, stats->speed, stats->reached, stats->function_total, stats->queue, stats->rules,
           stats->unexplained, stats->findings);
}

static void format_totals(const struct live_stats *stats, bool has_api, unsigned seconds,
                          struct buffer *out)
{
    buffer_format(out, "\nTime        %u:%02u:%02u\n", seconds / 3600, seconds / 60 % 60,
                  seconds % 60);
    buffer_format(out, "Speed       %.0f programs a second\n", stats->speed);
    if (has_api) {
        buffer_format(out, "Functions   %u of %u reached\n", stats->reached, stats->function_total);
        buffer_format(out, "Rules       %zu learned\n", stats->rules);
        buffer_format(out, "Faults      %zu that no rule explains\n", stats->unexplained);
    } else {
        buffer_format(out, "Crashes     %zu\n", stats->unexplained);
    }
    buffer_format(out, "Findings    %zu at the last triage (bugs: %zu)\n", stats->findings,
                  stats->bugs);
}

static void format_instances(const struct live_stats *stats, size_t room, struct buffer *out)
{
    struct arena arena = {0};
    for (size_t i = 0; i < stats->instance_count && i < room; i++) {
        const struct live_stats_instance *instance = &stats->instances[i];
        buffer_format(out, "  %-24.24s queue %-7zu ", plain_text(&arena, instance->name),
                      instance->queue);
        if (instance->pulse.is_alive)
            buffer_format(out, "%.0f a second\n", instance->pulse.speed);
        else
            buffer_format(out, "idle, or on another machine\n");
    }
    if (stats->instance_count > room)
        buffer_format(out, "  and %zu more\n", stats->instance_count - room);
    arena_free(&arena);
}

// A block that wrapped or scrolled could not be drawn over, so it is cut to the terminal's size.
static void draw(struct progress *progress, const struct live_stats *stats, double elapsed)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_row || !size.ws_col)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    struct buffer block = {0};
    format_totals(stats, progress->reader.campaign->kind->has_api, (unsigned)elapsed, &block);
    format_instances(stats, (size_t)MAX_OF(size.ws_row - FIXED_ROWS, 0), &block);
    if (progress->height)
        printf("\r\033[%uA\033[J", progress->height);
    progress->height = 0;
    for (const char *line = buffer_text(&block); *line; progress->height++) {
        int length = (int)strcspn(line, "\n");
        printf("%.*s\n", MIN_OF(length, size.ws_col - 1), line);
        line += length + 1;
    }
    buffer_free(&block);
}

void progress_update(struct progress *progress, double elapsed)
{
    if (elapsed < progress->due)
        return;
    double start = clock_now();
    struct live_stats stats = live_stats_take(&progress->reader);
    if (progress->on_terminal) {
        draw(progress, &stats, elapsed);
        double gap = fmin((clock_now() - start) * IDLE_FACTOR, LONGEST_DRAW_GAP);
        progress->due = elapsed + fmax(gap, DRAW_SECONDS);
    } else {
        allow_print_denied();
        print_line(&stats, progress->reader.campaign->kind->has_api, elapsed);
        progress->due += fmin(progress->due, LONGEST_LINE_GAP);
    }
    fflush(stdout);
}
