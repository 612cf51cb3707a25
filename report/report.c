#include "report/report.h"

#include "base/warning.h"
#include "campaign/afl/instance.h"
#include "campaign/kind.h"
#include "campaign/saved.h"
#include "campaign/status/function_edges.h"
#include "report/history.h"
#include "report/page.h"

static struct plot plot_edges(const struct history *history, const struct measurement *measured,
                              struct arena *arena)
{
    if (history->queue.count == 0 || !measured->edges_after)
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
    if (!campaign->kind->read_status(campaign, &history.queue, NULL, &page->status, error))
        return false;
    page->edges = measure_edges_text(&page->status.queue, &campaign->arena);
    page->edge_plot = plot_edges(&history, &page->status.queue, &campaign->arena);
    page->entry_plot = history.entries;
    if (!campaign->kind->has_api)
        return true;
    page->own_counts = page_match_counts(campaign, page->counts);
    page->function_edges = function_edges_count(campaign, &history.queue, error);
    return page->function_edges != NULL;
}

// All else on the page is worth having without these.
static const struct cov_counts *load_counts(struct campaign *campaign)
{
    const char *path = campaign_path(campaign, COUNTS_FILE);
    struct cov_counts *counts = arena_alloc(&campaign->arena, sizeof *counts);
    struct error error;
    if (!file_exists(path))
        return NULL;
    if (cov_counts_load(counts, path, &campaign->arena, &error))
        return counts;
    warning_print("%s", error.text);
    return NULL;
}

static bool write_page(struct campaign *campaign, const struct rules *rules, const char *path,
                       struct error *error)
{
    struct page page = {
        .campaign = campaign,
        .triaged = file_exists(campaign_path(campaign, "findings")),
        .counts = load_counts(campaign),
        .rules = rules ? listing_in_force(rules, &campaign->arena) : (struct listing){0},
    };
    struct buffer html = {0};
    struct saved_faults faults = saved_list(campaign, &campaign->arena);
    struct archive archive;
    bool done =
        archive_open(&archive, campaign->dir, error) && gather_coverage(campaign, &page, error);
    if (done) {
        page.findings = archive.findings;
        page.unexamined = saved_unexamined(&faults, &archive, &campaign->arena);
        page_write(&page, &html);
        done = file_write(path, html.data, html.size, error);
    }
    buffer_free(&html);
    archive_close(&archive);
    return done;
}

bool report_write(struct campaign *campaign, const char *path, struct error *error)
{
    struct rules *rules;
    bool done = campaign_load_rules(campaign, &rules, error) &&
                instance_check_readable(campaign->out, error) &&
                write_page(campaign, rules, path, error);
    rules_free(rules);
    return done;
}
