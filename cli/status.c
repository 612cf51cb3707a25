// The `status` verb: afl-fuzz's figures, and what its queue reaches.
#include "campaign/status/status.h"
#include "base/hash.h"
#include "base/plain.h"
#include "campaign/afl/instance.h"
#include "cli/cli.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum {
    LINE_WIDTH = 80,
};

static double to_hundredths(double number)
{
    return round(number * 100) / 100;
}

// Adds afl-fuzz's figures to the object, prints it, and frees it.
static void print_json(json_t *all, const struct totals *totals)
{
    json_object_update_new(all, json_pack("{sI sf sf sI sI sI}", "executions",
                                          (json_int_t)totals->executions, "executions_per_second",
                                          to_hundredths(totals->executions_per_second), "stability",
                                          to_hundredths(totals->stability), "queue",
                                          (json_int_t)totals->queue.count, "crashes",
                                          (json_int_t)totals->crashes.count, "hangs",
                                          (json_int_t)totals->hangs.count));
    output_print_json(all);
}

static void print_totals(const struct totals *totals)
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

// One of a list that wraps. `*column` is 0 until the heading has been printed.
static void print_name(const char *heading, const char *name, size_t *column)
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

static double percent(uint32_t part, uint32_t whole)
{
    return whole ? 100.0 * part / whole : 0;
}

static json_t *functions_json(const struct api *api, const struct status *status)
{
    json_t *missed = json_array();
    json_t *reasons = json_object();
    json_t *avoided = json_array();
    for (uint32_t i = 0; i < api->function_count; i++) {
        const char *name = api->functions[i]->name;
        if (status->unreached.avoided[i])
            json_array_append_new(avoided, json_string(name));
        if (status->queue.reached[i] || api->functions[i]->macro)
            continue;
        json_array_append_new(missed, json_string(name));
        json_object_set_new(reasons, name, json_string(status->unreached.reasons[i]));
    }
    return json_pack("{si si si so so so}", "total", (int)status->queue.function_total, "reached",
                     (int)status->queue.reached_count, "returned",
                     (int)status->queue.returned_count, "not_reached", missed, "why_not_reached",
                     reasons, "avoided", avoided);
}

static json_t *obstacles_json(const struct unreached *unreached)
{
    json_t *obstacles = json_array();
    for (uint32_t i = 0; i < unreached->blockage_count; i++) {
        const struct blockage *blockage = &unreached->blockages[i];
        json_t *blocked = json_array();
        for (size_t j = 0; j < blockage->blocked.count; j++)
            json_array_append_new(blocked, json_string(blockage->blocked.items[j]));
        json_array_append_new(obstacles,
                              json_pack("{ss ss ss ss so}", "name", unreached_name(blockage),
                                        "function", blockage->root->function->name, "cause",
                                        obstacle_names[blockage->root->kind], "reason",
                                        blockage->root->reason, "blocks", blocked));
    }
    return obstacles;
}

static json_t *skipped_json(const struct api *api)
{
    json_t *skipped = json_array();
    for (uint32_t i = 0; i < api->skipped_count; i++)
        json_array_append_new(skipped, json_pack("{ss ss}", "function", api->skipped[i].function,
                                                 "reason", api->skipped[i].reason));
    return skipped;
}

static json_t *programs_json(struct campaign *campaign, const struct status *status)
{
    const struct measurement *queue = &status->queue;
    json_t *edges = json_pack("{si si si}", "total", (int)queue->map.edges, "covered",
                              (int)queue->edges, "covered_by_seeds", (int)status->seeds.edges);
    json_t *map = json_pack("{si si si si}", "size", (int)queue->map.size, "contexts",
                            (int)queue->map.contexts, "used", (int)queue->entries, "used_by_seeds",
                            (int)status->seeds.entries);
    return json_pack("{ss so so so so so}", "backend", campaign->feedback.backend, "functions",
                     functions_json(campaign->api, status), "obstacles",
                     obstacles_json(&status->unreached), "skipped", skipped_json(campaign->api),
                     "edges", edges, "map", map);
}

// What it counts as functions are the tests.
static json_t *drivers_json(struct campaign *campaign, const struct status *status)
{
    const struct suite *suite = campaign->suite;
    json_t *skipped = json_array(), *tests = json_array();
    for (size_t i = 0; i < suite->test_count; i++) {
        const struct test_case *test = &suite->tests[i];
        const char *name = plain_text(&campaign->arena, test->name);
        if (*test->reason)
            json_array_append_new(skipped, json_pack("{ss ss}", "function", name, "reason",
                                                     plain_text(&campaign->arena, test->reason)));
        else
            json_array_append_new(
                tests, json_pack("{ss si}", "test", name, "queue", (int)status->inputs[i]));
    }
    return json_pack("{ss s{si si} so so}", "backend", campaign->feedback.backend, "functions",
                     "total", (int)suite->test_count, "reached", (int)status->tests_reached,
                     "skipped", skipped, "drivers", tests);
}

struct group {
    const char *reason;
    struct words names;
};

struct groups {
    struct arena arena;
    struct table by_reason;
    struct group **items;
    size_t count;
};

static void add_to_group(struct groups *groups, const char *reason, const char *name)
{
    struct arena *arena = &groups->arena;
    struct group *group = table_get(&groups->by_reason, hash_text(reason, 0));
    if (!group) {
        group = arena_copy(arena, &(struct group){.reason = reason}, sizeof *group);
        table_put(&groups->by_reason, hash_text(reason, 0), group);
        ARENA_PUSH(arena, groups->items, groups->count, group);
    }
    words_add(arena, &group->names, name);
}

// Prints each reason once, with the names that have it, and frees them.
static void print_groups(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        size_t column = 0;
        printf("  %s", groups->items[i]->reason);
        for (size_t j = 0; j < groups->items[i]->names.count; j++)
            print_name(":", groups->items[i]->names.items[j], &column);
        putchar('\n');
    }
    table_free(&groups->by_reason);
    arena_free(&groups->arena);
}

static void print_obstacles(const struct unreached *unreached)
{
    if (!unreached->blockage_count)
        return;
    printf("\nMain obstacles ('callfuzz why DIR FUNCTION' says more):\n");
    for (uint32_t i = 0; i < unreached->blockage_count; i++) {
        const struct blockage *blockage = &unreached->blockages[i];
        printf("  %s blocks %zu function%s: %s\n", unreached_name(blockage),
               blockage->blocked.count, plural(blockage->blocked.count), blockage->root->reason);
    }
}

static void print_not_reached(const struct api *api, const struct status *status)
{
    struct groups groups = {0};
    for (uint32_t i = 0; i < api->function_count; i++)
        if (status->unreached.reasons[i])
            add_to_group(&groups, status->unreached.reasons[i], api->functions[i]->name);
    printf("\nNot reached:\n");
    print_groups(&groups);
}

void status_print_left_out(const struct suite *suite)
{
    struct groups groups = {0};
    for (size_t i = 0; i < suite->test_count; i++)
        if (*suite->tests[i].reason)
            add_to_group(&groups, plain_text(&groups.arena, suite->tests[i].reason),
                         plain_text(&groups.arena, suite->tests[i].name));
    if (groups.count)
        printf("Left out:\n");
    print_groups(&groups);
}

static void print_avoided(const struct api *api, const struct status *status)
{
    size_t column = 0;
    for (uint32_t i = 0; i < api->function_count; i++)
        if (status->unreached.avoided[i])
            print_name("\nUsed less, because they keep faulting:", api->functions[i]->name,
                       &column);
    if (column)
        putchar('\n');
}

static void print_skipped(const struct api *api, struct arena *arena)
{
    if (api->skipped_count > 0)
        printf("\nSkipped:\n");
    for (uint32_t i = 0; i < api->skipped_count; i++)
        printf("  %s: %s\n", plain_text(arena, api->skipped[i].function),
               plain_text(arena, api->skipped[i].reason));
}

static void print_programs(struct campaign *campaign, const struct status *status,
                           const struct totals *totals)
{
    const struct api *api = campaign->api;
    const struct measurement *queue = &status->queue;
    printf("Back end    %s\n", campaign->feedback.backend);
    printf("Functions   %u of %u reached\n", queue->reached_count, queue->function_total);
    printf("Edges       %s covered (by the seeds: %u)\n",
           measure_edges_text(queue, &campaign->arena), status->seeds.edges);
    printf("Map         %.1f%% of %u entries in use (contexts: %u)\n",
           percent(queue->entries, queue->map.size), queue->map.size, queue->map.contexts);
    print_totals(totals);
    if (totals->queue.count && queue->reached_count < api_count_true_functions(api)) {
        print_obstacles(&status->unreached);
        print_not_reached(api, status);
    }
    print_avoided(api, status);
    print_skipped(api, &campaign->arena);
}

static void print_drivers(struct campaign *campaign, const struct status *status,
                          const struct totals *totals)
{
    const struct suite *suite = campaign->suite;
    printf("Tests       %zu of %zu are drivers, and %zu are in the queue\n",
           suite_count_kept(suite), suite->test_count, status->tests_reached);
    print_totals(totals);
    if (suite_count_kept(suite) < suite->test_count)
        putchar('\n');
    status_print_left_out(suite);
}

static bool show_status(struct campaign *campaign, struct options *options, struct error *error)
{
    const struct campaign_kind *kind = campaign->kind;
    struct totals totals = instance_totals(campaign->out, &campaign->arena);
    struct file_list seeds = {0};
    struct status status = {0};
    file_list(campaign->seeds, &campaign->arena, &seeds);
    if (!instance_check_readable(campaign->out, error) ||
        !kind->read_status(campaign, &totals.queue, &seeds, &status, error))
        return false;
    if (options->json)
        print_json((kind->has_api ? programs_json : drivers_json)(campaign, &status), &totals);
    else
        (kind->has_api ? print_programs : print_drivers)(campaign, &status, &totals);
    return true;
}

const struct verb status_verb = {
    .name = "status",
    .need = PREFERS_LIBRARY,
    .summary = "show a campaign's speed, and the functions that it has reached",
    .usage = "DIR [--json]",
    .example = "work",
    .options = "json env allow-read no-sandbox",
    .operands = {1, 1},
    .work = show_status,
    .takes_drivers = true,
};
