#include "cli/status_parts.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    LINE_WIDTH = 80,
};

static double to_hundredths(double number)
{
    return round(number * 100) / 100;
}

void status_print_json(json_t *all, const struct totals *totals)
{
    json_object_update_new(all, json_pack("{sI sf sf sI sI sI}", "executions",
                                          (json_int_t)totals->executions, "executions_per_second",
                                          to_hundredths(totals->executions_per_second), "stability",
                                          to_hundredths(totals->stability), "queue",
                                          (json_int_t)totals->queue.count, "crashes",
                                          (json_int_t)totals->crashes.count, "hangs",
                                          (json_int_t)totals->hangs.count));
    json_dumpf(all, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    putchar('\n');
    json_decref(all);
}

void status_print_totals(const struct totals *totals)
{
    if (totals->queue.count == 0) {
        printf("Queue       empty; 'callfuzz fuzz' starts fuzzing\n");
        return;
    }
    printf("Executions  %" PRIu64 " (%.0f a second)\n", totals->executions,
           totals->executions_per_second);
    printf("Stability   %.2f%%\n", totals->stability);
    printf("Queue       %zu\n", totals->queue.count);
    printf("Crashes     %zu\n", totals->crashes.count);
    printf("Hangs       %zu\n", totals->hangs.count);
}

void status_print_name(const char *heading, const char *name, size_t *column)
{
    if (*column == 0)
        printf("%s", heading);
    if (*column == 0 || *column + strlen(name) >= LINE_WIDTH) {
        printf("\n   ");
        *column = 3;
    }
    printf(" %s", name);
    *column += strlen(name) + 1;
}
