// The `status` verb: afl-fuzz's figures, and what its queue reaches.
#include "cli/cli.h"
#include "cli/instance.h"
#include "cli/obstacles.h"
#include "cli/survey.h"
#include "triage/plain.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_WIDTH = 80,
};

struct status {
    const struct api *api;
    const char *backend;
    struct totals totals;
    struct file_list seed_files;
    struct survey queue, seeds;
    struct obstacles obstacles;
};

static double percent(uint32_t part, uint32_t whole)
{
    return whole ? 100.0 * part / whole : 0;
}

static double to_hundredths(double number)
{
    return round(number * 100) / 100;
}

static json_t *functions_json(const struct status *status)
{
    json_t *missed = json_array();
    json_t *reasons = json_object();
    json_t *avoided = json_array();
    for (uint32_t i = 0; i < status->api->function_count; i++) {
        const char *name = status->api->functions[i]->name;
        if (status->obstacles.avoided[i])
            json_array_append_new(avoided, json_string(name));
        if (status->queue.reached[i] || status->api->functions[i]->macro)
            continue;
        json_array_append_new(missed, json_string(name));
        json_object_set_new(reasons, name, json_string(status->obstacles.reasons[i]));
    }
    return json_pack("{si si so so so}", "total", (int)status->queue.function_total, "reached",
                     (int)status->queue.reached_count, "not_reached", missed, "why_not_reached",
                     reasons, "avoided", avoided);
}

static json_t *skipped_json(const struct api *api)
{
    json_t *skipped = json_array();
    for (uint32_t i = 0; i < api->skipped_count; i++)
        json_array_append_new(skipped, json_pack("{ss ss}", "function", api->skipped[i].function,
                                                 "reason", api->skipped[i].reason));
    return skipped;
}

static void print_json(const struct status *status)
{
    const struct totals *totals = &status->totals;
    const struct survey *queue = &status->queue;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"backend", json_string(status->backend)},
        {"functions", functions_json(status)},
        {"skipped", skipped_json(status->api)},
        {"executions", json_integer((json_int_t)totals->executions)},
        {"executions_per_second", json_real(to_hundredths(totals->executions_per_second))},
        {"stability", json_real(to_hundredths(totals->stability))},
        {"queue", json_integer((json_int_t)totals->queue.count)},
        {"crashes", json_integer((json_int_t)totals->crashes.count)},
        {"hangs", json_integer((json_int_t)totals->hangs.count)},
        {"edges", json_pack("{si si si}", "total", (int)queue->map.edges, "covered",
                            (int)queue->edges, "covered_by_seeds", (int)status->seeds.edges)},
        {"map", json_pack("{si si si si}", "size", (int)queue->map.size, "contexts",
                          (int)queue->map.contexts, "used", (int)queue->entries, "used_by_seeds",
                          (int)status->seeds.entries)},
    };
    json_t *all = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(all, members[i].key, members[i].value);
    json_dumpf(all, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    putchar('\n');
    json_decref(all);
}

// `*column` is 0 until the heading has been printed.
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

static bool has_reason(const struct status *status, uint32_t function, const char *reason)
{
    const char *own = status->obstacles.reasons[function];
    return own && strcmp(own, reason) == 0;
}

// Each reason once, with the functions that have it.
static void print_not_reached(const struct status *status)
{
    printf("\nNot reached:\n");
    for (uint32_t i = 0; i < status->api->function_count; i++) {
        const char *reason = status->obstacles.reasons[i];
        uint32_t first = 0;
        while (reason && !has_reason(status, first, reason))
            first++;
        if (!reason || first < i)
            continue;
        size_t column = 0;
        printf("  %s", reason);
        for (uint32_t j = i; j < status->api->function_count; j++)
            if (has_reason(status, j, reason))
                print_name(":", status->api->functions[j]->name, &column);
        putchar('\n');
    }
}

static void print_avoided(const struct status *status)
{
    size_t column = 0;
    for (uint32_t i = 0; i < status->api->function_count; i++)
        if (status->obstacles.avoided[i])
            print_name("\nUsed less, because they keep faulting:", status->api->functions[i]->name,
                       &column);
    if (column)
        putchar('\n');
}

static void print_skipped(const struct api *api)
{
    struct arena arena = {0};
    if (api->skipped_count > 0)
        printf("\nSkipped:\n");
    for (uint32_t i = 0; i < api->skipped_count; i++)
        printf("  %s: %s\n", plain_text(&arena, api->skipped[i].function),
               plain_text(&arena, api->skipped[i].reason));
    arena_free(&arena);
}

static void print_text(const struct status *status)
{
    const struct api *api = status->api;
    const struct totals *totals = &status->totals;
    const struct survey *queue = &status->queue;
    printf("Back end    %s\n", status->backend);
    printf("Functions   %u of %u reached\n", queue->reached_count, queue->function_total);
    struct arena arena = {0};
    printf("Edges       %s covered (by the seeds: %u)\n", survey_edges_text(queue, &arena),
           status->seeds.edges);
    arena_free(&arena);
    printf("Map         %.1f%% of %u entries in use (contexts: %u)\n",
           percent(queue->entries, queue->map.size), queue->map.size, queue->map.contexts);
    if (totals->queue.count == 0) {
        printf("Queue       empty; 'callfuzz fuzz' starts fuzzing\n");
    } else {
        printf("Executions  %" PRIu64 " (%.0f a second)\n", totals->executions,
               totals->executions_per_second);
        printf("Stability   %.2f%%\n", totals->stability);
        printf("Queue       %zu\n", totals->queue.count);
        printf("Crashes     %zu\n", totals->crashes.count);
        printf("Hangs       %zu\n", totals->hangs.count);
        if (queue->reached_count < api_count_true_functions(api))
            print_not_reached(status);
    }
    print_avoided(status);
    print_skipped(api);
}

enum exit_status verb_status(struct options *options, struct error *error)
{
    struct campaign campaign;
    if (!campaign_open(&campaign, options->dir, error))
        return EXIT_FAILED;

    struct status status = {
        .api = campaign.api,
        .backend = campaign.feedback.backend,
        .totals = instance_totals(campaign.out, &campaign.arena),
    };
    file_list(campaign.seeds, &campaign.arena, &status.seed_files);
    bool done = instance_check_readable(campaign.out, error) &&
                survey_programs(&campaign, &status.totals.queue, &status.queue, error) &&
                survey_programs(&campaign, &status.seed_files, &status.seeds, error) &&
                obstacles_find(&campaign, status.totals.queue.count, &status.queue,
                               &status.obstacles, error);
    if (done)
        (options->json ? print_json : print_text)(&status);
    campaign_close(&campaign);
    return done ? EXIT_DONE : EXIT_FAILED;
}
