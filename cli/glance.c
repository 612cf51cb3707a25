// `status` replays the whole queue. Here a program is looked at once, and replayed only if it
// tracks a function that has not been reached yet.
#include "cli/glance.h"

#include "base/hash.h"
#include "cli/survey.h"
#include "learn/sheet.h"
#include "triage/finding.h"

#include <stdlib.h>
#include <string.h>

#define REPLAY_SECONDS 1.0 // After which a glance starts no more, as Ctrl-C has to wait for them.

void glance_open(struct glancer *glancer, const struct campaign *campaign)
{
    *glancer = (struct glancer){
        .campaign = campaign,
        .reached = memory_alloc(campaign->api ? campaign->api->function_count + 1 : 1)};
}

void glance_close(struct glancer *glancer)
{
    table_free(&glancer->surveyed);
    table_free(&glancer->replays);
    arena_free(&glancer->arena);
    free(glancer->reached);
}

static void list_instances(struct glancer *glancer, struct glance *glance, struct file_list *queue)
{
    struct arena *arena = &glancer->arena;
    struct file_list folders = {0};
    file_list(glancer->campaign->out, arena, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        size_t before = queue->count;
        instance_queue(folders.paths[i], arena, queue);
        struct glance_instance instance = {file_name(folders.paths[i]),
                                           instance_pulse(folders.paths[i]), queue->count - before};
        if (instance.queue > 0)
            ARENA_PUSH(arena, glance->instances, glance->instance_count, instance);
        glance->speed += instance.pulse.speed;
    }
    glance->queue = queue->count;
}

static void count_reached(struct glancer *glancer, const struct file_list *queue,
                          struct glance *glance)
{
    const struct api *api = glancer->campaign->api;
    struct file_list fresh = {0};
    for (size_t i = 0; i < queue->count; i++)
        if (!table_get(&glancer->surveyed, hash_text(queue->paths[i], 0)))
            ARENA_PUSH(&glancer->arena, fresh.paths, fresh.count, queue->paths[i]);
    size_t looked = fresh.count ? survey_reach(glancer->campaign, &fresh, REPLAY_SECONDS,
                                               &glancer->replays, glancer->reached)
                                : 0;
    for (size_t i = 0; i < looked; i++)
        table_put(&glancer->surveyed, hash_text(fresh.paths[i], 0), glancer);
    for (uint32_t i = 0; i < api->function_count; i++)
        glance->reached += glancer->reached[i] && !api->functions[i]->macro;
    glance->function_total = survey_function_total(api);
}

static size_t count_rules(struct glancer *glancer)
{
    struct buffer text = {0};
    struct sheet sheet = {0};
    if (file_read(arena_format(&glancer->arena, "%s/learned.rules", glancer->campaign->dir),
                  LIMIT_RULES_SIZE, &text, NULL))
        sheet_add_lines(&sheet, buffer_text(&text));
    size_t count = 0;
    // As in the pilot's count, a guess that was set aside is no rule.
    for (size_t i = 0; i < sheet.count; i++)
        count += !strstr(sheet.rows[i]->line, "= $any");
    sheet_free(&sheet);
    buffer_free(&text);
    return count;
}

static void count_findings(struct glancer *glancer, struct glance *glance)
{
    const char *dir = glancer->campaign->dir;
    struct file_list faults = {0};
    file_list(arena_format(&glancer->arena, "%s/faults", dir), &glancer->arena, &faults);
    for (size_t i = 0; i < faults.count; i++)
        glance->unexplained += strstr(file_name(faults.paths[i]), ",unexplained") != NULL;
    struct findings findings = {0};
    findings_load(&findings, dir, NULL);
    for (uint32_t i = 0; i < findings.count && !findings.items[i]->gone; i++) {
        glance->findings++;
        glance->bugs += findings.items[i]->verdict == VERDICT_BUG;
    }
    findings_free(&findings);
}

struct glance glance_take(struct glancer *glancer)
{
    struct glance glance = {0};
    struct file_list queue = {0};
    arena_clear(&glancer->arena);
    list_instances(glancer, &glance, &queue);
    count_findings(glancer, &glance);
    if (glancer->campaign->suite) {
        glance.unexplained = instance_totals(glancer->campaign->out, &glancer->arena).crashes.count;
        return glance;
    }
    count_reached(glancer, &queue, &glance);
    glance.rules = count_rules(glancer);
    return glance;
}
