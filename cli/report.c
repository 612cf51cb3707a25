// The `report` verb: gathers what a campaign knows, and writes it as one page.
#include "campaign/afl/instance.h"
#include "campaign/saved.h"
#include "campaign/status/unreached.h"
#include "cli/cli.h"
#include "cli/drivers.h"
#include "report/history.h"
#include "report/page.h"

#include <stdio.h>

static struct plot plot_edges(const struct history *history, const struct measurement *measured,
                              struct arena *arena)
{
    if (history->queue.count == 0)
        return (struct plot){0};
    struct series series = {.name = "The queue"};
    for (size_t i = 0; i < history->queue.count; i++)
        if (i + 1 == history->queue.count || history->found[i + 1] > history->found[i])
            ARENA_PUSH(arena, series.points, series.count,
                       ((struct point){history->found[i], measured->edges_after[i]}));
    ARENA_PUSH(arena, series.points, series.count,
               ((struct point){history->seconds, measured->edges}));
    return (struct plot){arena_copy(arena, &series, sizeof series), 1};
}

static bool gather_coverage(struct campaign *campaign, struct page *page, struct error *error)
{
    struct history history = history_read(campaign->out, &campaign->arena);
    struct measurement measured;
    struct unreached unreached;
    if (!measure_programs(campaign, &history.queue, &measured, error) ||
        !unreached_find(campaign, history.queue.count, &measured, &unreached, error))
        return false;
    page->reasons = unreached.reasons;
    page->avoided = unreached.avoided;
    page->reached = measured.reached_count;
    page->function_total = measured.function_total;
    page->edges = measure_edges_text(&measured, &campaign->arena);
    page->contexts = measured.map.contexts;
    page->edge_plot = plot_edges(&history, &measured, &campaign->arena);
    page->entry_plot = history.entries;
    return true;
}

static void gather_tests(struct campaign *campaign, struct page *page)
{
    const struct suite *suite = campaign->suite;
    struct history history = history_read(campaign->out, &campaign->arena);
    const uint32_t *counts = drivers_count_inputs(suite, &history.queue, &campaign->arena);
    for (size_t i = 0; i < suite->test_count; i++)
        ARENA_PUSH(&campaign->arena, page->tests, page->test_count,
                   ((struct page_test){suite->tests[i].name, suite->tests[i].reason, counts[i]}));
    page->reached = (uint32_t)suite_count_kept(suite);
    page->entry_plot = history.entries;
}

static bool write_report(struct campaign *campaign, const struct rules *rules, struct error *error)
{
    struct page page = {
        .dir = campaign->dir,
        .api = campaign->api,
        .triaged = file_exists(campaign_path(campaign, "findings")),
        .rules = rules ? listing_in_force(rules, &campaign->arena) : (struct listing){0},
    };
    const char *path = campaign_path(campaign, "report.html");
    struct buffer html = {0};
    struct saved_faults faults = saved_list(campaign, &campaign->arena);
    struct archive archive;
    bool done = archive_open(&archive, campaign->dir, error) &&
                (campaign->suite || gather_coverage(campaign, &page, error));
    page.findings = archive.findings;
    page.unexamined = saved_unexamined(&faults, &archive, &campaign->arena);
    if (campaign->suite)
        gather_tests(campaign, &page);
    if (done) {
        page_write(&page, &html);
        done = file_write(path, html.data, html.size, error);
    }
    if (done)
        puts(path);
    buffer_free(&html);
    archive_close(&archive);
    return done;
}

static bool report(struct campaign *campaign, struct options *options, struct error *error)
{
    (void)options;
    struct rules *rules = campaign->api ? rules_load(campaign->api, campaign->dir, error) : NULL;
    bool done = (rules || campaign->suite) && instance_check_readable(campaign->out, error) &&
                write_report(campaign, rules, error);
    rules_free(rules);
    return done;
}

const struct verb report_verb = {
    .name = "report",
    .need = PREFERS_LIBRARY,
    .summary = "write DIR/report.html: findings, coverage over time, and every function",
    .usage = "DIR",
    .example = "work",
    .options = "env allow-read no-sandbox",
    .operands = {1, 1},
    .work = report,
    .takes_drivers = true,
};
