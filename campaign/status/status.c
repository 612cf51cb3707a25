#include "campaign/status/status.h"

#include "campaign/kind.h"

#include <math.h>
#include <stdio.h>

enum {
    LONGEST_NAME = 4096,
};

bool status_read_programs(struct campaign *campaign, const struct file_list *queue,
                          const struct file_list *seeds, struct status *status, struct error *error)
{
    return measure_programs(campaign, queue, INFINITY, NULL, &status->queue, error) &&
           (!seeds || measure_programs(campaign, seeds, INFINITY, NULL, &status->seeds, error)) &&
           unreached_find(campaign, queue, &status->queue, &status->unreached, error);
}

bool status_read_drivers(struct campaign *campaign, const struct file_list *queue,
                         const struct file_list *seeds, struct status *status, struct error *error)
{
    (void)seeds, (void)error;
    const struct suite *suite = campaign->suite;
    status->inputs = arena_alloc(&campaign->arena, (suite->test_count + 1) * sizeof(uint32_t));
    uint8_t head[LONGEST_NAME];
    for (size_t i = 0; i < queue->count; i++) {
        FILE *file = fopen(queue->paths[i], "rbe");
        if (!file)
            continue;
        const struct suite_driver *driver = suite_driver_of(
            suite, &(struct buffer){.data = head, .size = fread(head, 1, sizeof head, file)});
        fclose(file);
        if (driver && status->inputs[driver->test]++ == 0)
            status->tests_reached++;
    }
    return true;
}
