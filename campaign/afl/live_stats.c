// `status` replays the whole queue. Here a program is looked at once, and replayed only if it
// tracks a function that has not been reached yet.
#include "campaign/afl/live_stats.h"

#include "base/hash.h"
#include "campaign/survey.h"
#include "learn/rule_history.h"
#include "triage/finding.h"

#include <stdlib.h>
#include <string.h>

#define REPLAY_SECONDS 1.0 // After which a glance starts no more, as Ctrl-C has to wait for them.

void live_stats_open(struct stats_reader *stats_reader, const struct campaign *campaign)
{
    *stats_reader = (struct stats_reader){
        .campaign = campaign,
        .reached = memory_alloc(campaign->api ? campaign->api->function_count + 1 : 1)};
}

void live_stats_close(struct stats_reader *stats_reader)
{
    table_free(&stats_reader->surveyed);
    table_free(&stats_reader->replays);
    arena_free(&stats_reader->arena);
    free(stats_reader->reached);
}

static void list_instances(struct stats_reader *stats_reader, struct live_stats *stats,
                           struct file_list *queue)
{
    struct arena *arena = &stats_reader->arena;
    struct file_list folders = {0};
    file_list(stats_reader->campaign->out, arena, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        size_t before = queue->count;
        instance_queue(folders.paths[i], arena, queue);
        struct live_stats_instance instance = {
            file_name(folders.paths[i]), instance_pulse(folders.paths[i]), queue->count - before};
        if (instance.queue > 0)
            ARENA_PUSH(arena, stats->instances, stats->instance_count, instance);
        stats->speed += instance.pulse.speed;
    }
    stats->queue = queue->count;
}

static void count_reached(struct stats_reader *stats_reader, const struct file_list *queue,
                          struct live_stats *stats)
{
    const struct api *api = stats_reader->campaign->api;
    struct file_list fresh = {0};
    for (size_t i = 0; i < queue->count; i++)
        if (!table_get(&stats_reader->surveyed, hash_text(queue->paths[i], 0)))
            ARENA_PUSH(&stats_reader->arena, fresh.paths, fresh.count, queue->paths[i]);
    size_t looked = fresh.count ? survey_reach(stats_reader->campaign, &fresh, REPLAY_SECONDS,
                                               &stats_reader->replays, stats_reader->reached)
                                : 0;
    for (size_t i = 0; i < looked; i++)
        table_put(&stats_reader->surveyed, hash_text(fresh.paths[i], 0), stats_reader);
    for (uint32_t i = 0; i < api->function_count; i++)
        stats->reached += stats_reader->reached[i] && !api->functions[i]->macro;
    stats->function_total = survey_function_total(api);
}

static size_t count_rules(struct stats_reader *stats_reader)
{
    struct buffer text = {0};
    struct rule_history history = {0};
    if (file_read(
            arena_format(&stats_reader->arena, "%s/learned.rules", stats_reader->campaign->dir),
            LIMIT_RULES_SIZE, &text, NULL))
        rule_history_add_lines(&history, buffer_text(&text));
    size_t count = 0;
    // As in the pilot's count, a guess that was set aside is no rule.
    for (size_t i = 0; i < history.count; i++)
        count += !strstr(history.rows[i]->line, "= $any");
    rule_history_free(&history);
    buffer_free(&text);
    return count;
}

static void count_findings(struct stats_reader *stats_reader, struct live_stats *stats)
{
    const char *dir = stats_reader->campaign->dir;
    struct file_list faults = {0};
    file_list(arena_format(&stats_reader->arena, "%s/faults", dir), &stats_reader->arena, &faults);
    for (size_t i = 0; i < faults.count; i++)
        stats->unexplained += strstr(file_name(faults.paths[i]), ",unexplained") != NULL;
    struct findings findings = {0};
    findings_load(&findings, dir, NULL);
    for (uint32_t i = 0; i < findings.count && !findings.items[i]->gone; i++) {
        stats->findings++;
        stats->bugs += findings.items[i]->verdict == VERDICT_BUG;
    }
    findings_free(&findings);
}

struct live_stats live_stats_take(struct stats_reader *stats_reader)
{
    struct live_stats stats = {0};
    struct file_list queue = {0};
    arena_clear(&stats_reader->arena);
    list_instances(stats_reader, &stats, &queue);
    count_findings(stats_reader, &stats);
    if (stats_reader->campaign->suite) {
        stats.unexplained =
            instance_totals(stats_reader->campaign->out, &stats_reader->arena).crashes.count;
        return stats;
    }
    count_reached(stats_reader, &queue, &stats);
    stats.rules = count_rules(stats_reader);
    return stats;
}
