// `status` for a campaign of drivers. What it counts as functions are the tests.
#include "base/plain.h"
#include "cli/drivers.h"
#include "cli/status_parts.h"

#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 4096,
};

void drivers_print_left_out(const struct suite *suite)
{
    struct arena arena = {0};
    if (suite_count_kept(suite) < suite->test_count)
        printf("Left out:\n");
    for (size_t i = 0; i < suite->test_count; i++) {
        const char *reason = suite->tests[i].reason;
        size_t first = 0, column = 0;
        while (strcmp(suite->tests[first].reason, reason) != 0)
            first++;
        if (!*reason || first < i)
            continue;
        printf("  %s", plain_text(&arena, reason));
        for (size_t j = i; j < suite->test_count; j++)
            if (strcmp(suite->tests[j].reason, reason) == 0)
                status_print_name(":", plain_text(&arena, suite->tests[j].name), &column);
        putchar('\n');
    }
    arena_free(&arena);
}

uint32_t *drivers_count_inputs(const struct suite *suite, const struct file_list *inputs,
                               struct arena *arena)
{
    uint32_t *counts = arena_alloc(arena, (suite->test_count + 1) * sizeof *counts);
    uint8_t head[LONGEST_NAME];
    for (size_t i = 0; i < inputs->count; i++) {
        FILE *file = fopen(inputs->paths[i], "rbe");
        if (!file)
            continue;
        const struct suite_driver *driver = suite_driver_of(
            suite, &(struct buffer){.data = head, .size = fread(head, 1, sizeof head, file)});
        fclose(file);
        if (driver)
            counts[driver->test]++;
    }
    return counts;
}

static void print_json(const struct suite *suite, const struct totals *totals,
                       const uint32_t *counts, size_t reached)
{
    struct arena arena = {0};
    json_t *skipped = json_array(), *tests = json_array();
    for (size_t i = 0; i < suite->test_count; i++) {
        const struct test_case *test = &suite->tests[i];
        const char *name = plain_text(&arena, test->name);
        if (*test->reason)
            json_array_append_new(skipped, json_pack("{ss ss}", "function", name, "reason",
                                                     plain_text(&arena, test->reason)));
        else
            json_array_append_new(tests,
                                  json_pack("{ss si}", "test", name, "queue", (int)counts[i]));
    }
    json_t *all = json_pack("{ss s{si si} so so}", "backend", BACKEND_AFL, "functions", "total",
                            (int)suite->test_count, "reached", (int)reached, "skipped", skipped,
                            "drivers", tests);
    status_print_json(all, totals);
    arena_free(&arena);
}

void drivers_print_status(struct campaign *campaign, bool as_json)
{
    const struct suite *suite = campaign->suite;
    struct totals totals = instance_totals(campaign->out, &campaign->arena);
    const uint32_t *counts = drivers_count_inputs(suite, &totals.queue, &campaign->arena);
    size_t reached = 0;
    for (size_t i = 0; i < suite->test_count; i++)
        reached += counts[i] > 0;
    if (as_json) {
        print_json(suite, &totals, counts, reached);
        return;
    }
    printf("Tests       %zu of %zu are drivers, and %zu are in the queue\n",
           suite_count_kept(suite), suite->test_count, reached);
    status_print_totals(&totals);
    if (suite_count_kept(suite) < suite->test_count)
        putchar('\n');
    drivers_print_left_out(suite);
}
