// `status` replays the whole queue. Here a program is looked at once, and replayed only if it
// tracks a function that has not been reached yet.
#include "campaign/status/live_stats.h"

#include "base/hash.h"
#include "campaign/kind.h"
#include "campaign/status/measure.h"
#include "learn/rule_history.h"
#include "triage/finding.h"

#include <string.h>

#define REPLAY_SECONDS 1.0 // After which no more is started, as Ctrl-C has to wait for them.

void live_stats_close(struct stats_reader *reader)
{
    table_free(&reader->measured);
    table_free(&reader->replays);
    arena_free(&reader->arena);
}

static void list_instances(struct stats_reader *reader, struct live_stats *stats,
                           struct file_list *queue)
{
    struct arena *arena = &reader->arena;
    struct file_list folders = {0};
    file_list(reader->campaign->out, arena, &folders);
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

static void count_reached(struct stats_reader *reader, const struct file_list *queue,
                          struct live_stats *stats)
{
    const struct api *api = reader->campaign->api;
    struct file_list fresh = {0};
    if (!reader->reached)
        reader->reached = arena_alloc(&reader->campaign->arena, api->function_count + 1);
    for (size_t i = 0; i < queue->count; i++)
        if (!table_get(&reader->measured, hash_text(queue->paths[i], 0)))
            ARENA_PUSH(&reader->arena, fresh.paths, fresh.count, queue->paths[i]);
    size_t looked = fresh.count ? measure_reach(reader->campaign, &fresh, REPLAY_SECONDS,
                                                &reader->replays, reader->reached)
                                : 0;
    for (size_t i = 0; i < looked; i++)
        table_put(&reader->measured, hash_text(fresh.paths[i], 0), reader);
    for (uint32_t i = 0; i < api->function_count; i++)
        stats->reached += reader->reached[i] && !api->functions[i]->macro;
    stats->function_total = measure_function_total(api);
}

static size_t count_rules(struct stats_reader *reader)
{
    struct buffer text = {0};
    struct rule_history history = {0};
    if (file_read(file_join(&reader->arena, reader->campaign->dir, "learned.rules"),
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

static void count_findings(struct stats_reader *reader, struct live_stats *stats)
{
    const char *dir = reader->campaign->dir;
    struct file_list faults = {0};
    file_list(file_join(&reader->arena, dir, "faults"), &reader->arena, &faults);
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

struct live_stats live_stats_take(struct stats_reader *reader)
{
    struct live_stats stats = {0};
    struct file_list queue = {0};
    arena_clear(&reader->arena);
    list_instances(reader, &stats, &queue);
    count_findings(reader, &stats);
    if (!reader->campaign->kind->has_api) {
        stats.unexplained = instance_totals(reader->campaign->out, &reader->arena).crashes.count;
        return stats;
    }
    count_reached(reader, &queue, &stats);
    stats.rules = count_rules(reader);
    return stats;
}
