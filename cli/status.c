// The `status` verb: afl-fuzz's figures, and what its queue reaches.
#include "base/hash.h"
#include "base/plain.h"
#include "campaign/status/measure.h"
#include "campaign/status/unreached.h"
#include "cli/cli.h"
#include "cli/drivers.h"
#include "cli/status_parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct status {
    const struct api *api;
    const char *backend;
    struct totals totals;
    struct file_list seed_files;
    struct measurement queue, seeds;
    struct unreached unreached;
};

static double percent(uint32_t part, uint32_t whole)
{
    return whole ? 100.0 * part / whole : 0;
}

static json_t *functions_json(const struct status *status)
{
    json_t *missed = json_array();
    json_t *reasons = json_object();
    json_t *avoided = json_array();
    for (uint32_t i = 0; i < status->api->function_count; i++) {
        const char *name = status->api->functions[i]->name;
        if (status->unreached.avoided[i])
            json_array_append_new(avoided, json_string(name));
        if (status->queue.reached[i] || status->api->functions[i]->macro)
            continue;
        json_array_append_new(missed, json_string(name));
        json_object_set_new(reasons, name, json_string(status->unreached.reasons[i]));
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
    const struct measurement *queue = &status->queue;
    json_t *edges = json_pack("{si si si}", "total", (int)queue->map.edges, "covered",
                              (int)queue->edges, "covered_by_seeds", (int)status->seeds.edges);
    json_t *map = json_pack("{si si si si}", "size", (int)queue->map.size, "contexts",
                            (int)queue->map.contexts, "used", (int)queue->entries, "used_by_seeds",
                            (int)status->seeds.entries);
    status_print_json(json_pack("{ss so so so so}", "backend", status->backend, "functions",
                                functions_json(status), "skipped", skipped_json(status->api),
                                "edges", edges, "map", map),
                      &status->totals);
}

struct group {
    const char *reason;
    struct words names;
};

// Each reason once, with the functions that have it.
static void print_not_reached(const struct status *status)
{
    struct arena arena = {0};
    struct table by_reason = {0};
    struct group **groups = NULL;
    size_t count = 0;
    for (uint32_t i = 0; i < status->api->function_count; i++) {
        const char *reason = status->unreached.reasons[i];
        if (!reason)
            continue;
        struct group *group = table_get(&by_reason, hash_text(reason, 0));
        if (!group) {
            group = arena_copy(&arena, &(struct group){.reason = reason}, sizeof *group);
            table_put(&by_reason, hash_text(reason, 0), group);
            ARENA_PUSH(&arena, groups, count, group);
        }
        words_add(&arena, &group->names, status->api->functions[i]->name);
    }
    printf("\nNot reached:\n");
    for (size_t i = 0; i < count; i++) {
        size_t column = 0;
        printf("  %s", groups[i]->reason);
        for (size_t j = 0; j < groups[i]->names.count; j++)
            status_print_name(":", groups[i]->names.items[j], &column);
        putchar('\n');
    }
    table_free(&by_reason);
    arena_free(&arena);
}

static void print_avoided(const struct status *status)
{
    size_t column = 0;
    for (uint32_t i = 0; i < status->api->function_count; i++)
        if (status->unreached.avoided[i])
            status_print_name("\nUsed less, because they keep faulting:",
                              status->api->functions[i]->name, &column);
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
    const struct measurement *queue = &status->queue;
    printf("Back end    %s\n", status->backend);
    printf("Functions   %u of %u reached\n", queue->reached_count, queue->function_total);
    struct arena arena = {0};
    printf("Edges       %s covered (by the seeds: %u)\n", measure_edges_text(queue, &arena),
           status->seeds.edges);
    arena_free(&arena);
    printf("Map         %.1f%% of %u entries in use (contexts: %u)\n",
           percent(queue->entries, queue->map.size), queue->map.size, queue->map.contexts);
    status_print_totals(totals);
    if (totals->queue.count && queue->reached_count < api_count_true_functions(api))
        print_not_reached(status);
    print_avoided(status);
    print_skipped(api);
}

static bool print_status(struct campaign *campaign, bool as_json, struct error *error)
{
    struct status status = {
        .api = campaign->api,
        .backend = campaign->feedback.backend,
        .totals = instance_totals(campaign->out, &campaign->arena),
    };
    file_list(campaign->seeds, &campaign->arena, &status.seed_files);
    bool done = measure_programs(campaign, &status.totals.queue, &status.queue, error) &&
                measure_programs(campaign, &status.seed_files, &status.seeds, error) &&
                unreached_find(campaign, status.totals.queue.count, &status.queue,
                               &status.unreached, error);
    if (done)
        (as_json ? print_json : print_text)(&status);
    return done;
}

static bool show_status(struct campaign *campaign, struct options *options, struct error *error)
{
    bool done = instance_check_readable(campaign->out, error) &&
                (campaign->suite || print_status(campaign, options->json, error));
    if (done && campaign->suite)
        drivers_print_status(campaign, options->json);
    return done;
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
