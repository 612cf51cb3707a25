#include "campaign/aim/aim.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/plain.h"
#include "gen/binary.h"
#include "protocol/aim.h"
#include "runner/runner.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAMED_FUNCTIONS = 8,
    SURVEY_MS = 100, // For one program.
};

// The loader takes the harness's own libraries in order, and before any that those need.
static void add_modules(struct guards *guards, struct campaign *campaign)
{
    struct words needed = binary_needs(&campaign->arena, campaign->harness);
    guards_add(guards, campaign->harness);
    for (size_t i = 0; i < needed.count; i++)
        guards_add(guards,
                   file_join(&campaign->arena, campaign_path(campaign, "lib"), needed.items[i]));
}

static void announce(struct words functions, const char *revision, struct arena *arena)
{
    size_t count = functions.count;
    revision = plain_text(arena, revision);
    if (!count) {
        printf("No function of the library has changed since %s, so all are fuzzed alike.\n",
               revision);
        return;
    }
    functions.count = MIN_OF(count, NAMED_FUNCTIONS);
    printf("Aiming at %zu function%s changed since %s: %s%s.\n", count, plural(count), revision,
           plain_text(arena, words_join(arena, &functions, ", ")),
           count > functions.count ? " and others" : "");
}

bool aim_take(struct aim *aim, struct campaign *campaign, const struct changes *changes,
              const char *revision, struct error *error)
{
    aim->guards = (struct guards){&campaign->arena, .changes = changes};
    add_modules(&aim->guards, campaign);
    if (!aim->guards.has_lines)
        return error_set(error,
                         "--changed needs an x86-64 library that afl-clang-fast has compiled "
                         "with -g; build it so, or use --project");
    announce(aim->guards.functions, revision, &campaign->arena);
    return true;
}

// As in protocol/aim.h. In a library with more guards than the map has room, several share an edge.
static const char *fold(const struct guards *guards, struct runner_map map)
{
    size_t size = (map.size - map.first_edge) / MAX_OF(map.contexts, 1);
    char *edges = arena_format(guards->arena, "%0*d", (int)size, 0);
    for (size_t i = 0; size && i < guards->count; i++)
        edges[i % size] = (char)MAX_OF(edges[i % size], '0' + guards->closeness[i]);
    return edges;
}

static enum closeness closeness_of_run(const char *edges, struct runner_map map)
{
    size_t size = strlen(edges);
    enum closeness closest = CLOSENESS_NONE;
    for (size_t at = map.first_edge; size && at + size <= map.size; at += size) {
        enum closeness closeness = aim_closeness(edges, map.counts + at, size);
        closest = MAX_OF(closest, closeness);
    }
    return closest;
}

bool aim_survey(struct aim *aim, struct campaign *campaign, const struct file_list *queue,
                double seconds, struct error *error)
{
    if (!aim->guards.functions.count)
        return true;
    struct runner *runner = runner_start(campaign->harness, false, error);
    if (!runner)
        return false;
    const char *edges = fold(&aim->guards, runner_map(runner));
    setenv(AIM_VARIABLE, edges, 1);
    double deadline = clock_now() + seconds;
    size_t done = 0;
    for (; done < queue->count && clock_now() < deadline; done++) {
        const char *path = queue->paths[done];
        if (!runner_run(runner, (struct run_request){.path = path, RUN_TRACED, SURVEY_MS}, NULL))
            break;
        enum closeness closeness = closeness_of_run(edges, runner_map(runner));
        if (closeness)
            table_put(&aim->closest, hash_text(file_name(path), 0),
                      arena_copy(&campaign->arena, &closeness, sizeof closeness));
    }
    runner_stop(runner);
    printf("%zu of %zu programs replayed reach the changed code.\n", aim->closest.count, done);
    return true;
}

void aim_order(const struct aim *aim, struct file_list *queue, struct arena *arena)
{
    struct file_list ordered = {0};
    for (int wanted = CLOSENESS_LINE; wanted >= CLOSENESS_NONE; wanted--) {
        for (size_t i = 0; i < queue->count; i++) {
            const enum closeness *closeness =
                table_get(&aim->closest, hash_text(file_name(queue->paths[i]), 0));
            if ((int)(closeness ? *closeness : CLOSENESS_NONE) == wanted)
                ARENA_PUSH(arena, ordered.paths, ordered.count, queue->paths[i]);
        }
    }
    *queue = ordered;
}
