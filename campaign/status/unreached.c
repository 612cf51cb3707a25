#include "campaign/status/unreached.h"

#include "base/hash.h"
#include "campaign/afl/instance.h"

#include <math.h>
#include <stdlib.h>

#define FILL_SECONDS 2.0

enum {
    MOST_BLOCKAGES = 5,
};

static bool has_reached_all(const struct api *api, const struct measurement *measured)
{
    return measured->reached_count == api_count_true_functions(api);
}

bool unreached_fill_queue(struct campaign *campaign, const char *instance,
                          const struct file_list *queue, struct measurement *measured,
                          size_t *added, struct error *error)
{
    struct api *api = campaign->api;
    if (has_reached_all(api, measured))
        return true;
    struct inquiry inquiry;
    bool done =
        inquiry_open(&inquiry, campaign, queue, measured->reached, true, FILL_SECONDS, error);
    for (uint32_t i = 0; done && i < api->function_count && inquiry_has_time(&inquiry); i++) {
        const struct function *function = api->functions[i];
        if (measured->reached[i] || function->macro || !inquiry.studies[i].is_target)
            continue;
        const struct attempt *best = &inquiry_study(&inquiry, function)->best;
        if (best->report.end != CALL_WORKED)
            continue;
        done = instance_enqueue(instance, &best->program, error);
        measured->returned_count += !measured->returned[i];
        measured->reached[i] = measured->returned[i] = true;
        measured->reached_count++;
        ++*added;
    }
    return inquiry_close(&inquiry, error) && done;
}

const char *unreached_name(const struct blockage *blockage)
{
    const struct obstacle *root = blockage->root;
    return root->kind == OBSTACLE_NO_MAKER ? root->handle : root->function->name;
}

// `places` has each blockage's index, plus 1.
static void add_blocked(struct arena *arena, struct unreached *unreached, struct table *places,
                        struct obstacle *chain)
{
    struct blockage blockage = {.root = obstacle_root(chain)};
    // What is left out on purpose, or waits only for its turn, is no obstacle unless others need
    // it.
    if (!chain->next && (chain->kind == OBSTACLE_EXCLUDED || chain->kind == OBSTACLE_TIME))
        return;
    uint64_t key = hash_text(unreached_name(&blockage), 0);
    if (!table_get(places, key)) {
        ARENA_PUSH(arena, unreached->blockages, unreached->blockage_count, blockage);
        table_put(places, key, (void *)(uintptr_t)unreached->blockage_count);
    }
    words_add(arena, &unreached->blockages[(uintptr_t)table_get(places, key) - 1].blocked,
              chain->function->name);
}

static int compare_blockages(const void *a, const void *b)
{
    const struct blockage *left = a, *right = b;
    return left->blocked.count != right->blocked.count
               ? (int)right->blocked.count - (int)left->blocked.count
               : (int)left->root->function->id - (int)right->root->function->id;
}

static void explain_all(struct inquiry *inquiry, const struct measurement *measured,
                        struct unreached *unreached)
{
    const struct api *api = inquiry->campaign->api;
    struct table places = {0};
    for (uint32_t i = 0; i < api->function_count && !inquiry->failed; i++) {
        const struct function *function = api->functions[i];
        unreached->avoided[i] = obstacle_is_avoided(inquiry->rules, function);
        if (measured->reached[i] || function_only_serves(function))
            continue;
        struct obstacle *chain = obstacle_find(inquiry, function);
        unreached->reasons[i] = chain->reason;
        if (!function->macro)
            add_blocked(inquiry->arena, unreached, &places, chain);
    }
    table_free(&places);
    if (unreached->blockage_count)
        qsort(unreached->blockages, unreached->blockage_count, sizeof *unreached->blockages,
              compare_blockages);
    uint32_t count = MIN_OF(unreached->blockage_count, MOST_BLOCKAGES);
    // Beside one that blocks several, one that blocks only itself is no news.
    while (count && unreached->blockages[0].blocked.count > 1 &&
           unreached->blockages[count - 1].blocked.count == 1)
        count--;
    unreached->blockage_count = count;
}

bool unreached_find(struct campaign *campaign, const struct file_list *queue,
                    const struct measurement *measured, struct unreached *unreached,
                    struct error *error)
{
    size_t count = campaign->api->function_count + 1;
    unreached->reasons = arena_alloc(&campaign->arena, count * sizeof(char *));
    unreached->avoided = arena_alloc(&campaign->arena, count);
    // Before fuzzing the rules are still to be learned, so a trial would say little.
    struct inquiry inquiry;
    bool is_open =
        inquiry_open(&inquiry, campaign, queue, measured->reached, queue->count, INFINITY, error);
    if (is_open)
        explain_all(&inquiry, measured, unreached);
    return inquiry_close(&inquiry, error) && is_open;
}
