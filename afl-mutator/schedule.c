#include "afl-mutator/schedule.h"

#include "base/file.h"
#include "base/hash.h"
#include "learn/edges.h"
#include "prog/technique.h"

#define OVERHEAD_SECONDS 30e-6 // What AFL++ adds to an execution.

enum {
    SHORTEST_TURN = 4,
    USUAL_TURN = 256,
    LONGEST_TURN = 4096,
    CMPLOG_PERCENT = 5, // Of the time.
    LONGEST_REPAYMENT = 1 << 18,
    CANDIDATES = 12,
    NEWEST = 64,
    MOST_FINDS = 6, // That lengthen a turn.
};

void schedule_free(struct schedule *schedule)
{
    table_free(&schedule->entries);
    arena_free(&schedule->arena);
}

static uint8_t class_of(uint8_t count)
{
    return count < 4 ? 1U << (count > 1) : count < 32 ? 4 : 8;
}

enum novelty schedule_weigh(struct schedule *schedule, struct runner_map map)
{
    if (!schedule->seen)
        schedule->seen = arena_alloc(&schedule->arena, SHARED_MAP_SIZE);
    enum novelty novelty = NOVELTY_NONE;
    for (uint32_t i = map.first_edge; (i = edges_next(map.counts, map.size, i)) < map.size; i++) {
        uint8_t *seen = &schedule->seen[map.edges ? (i - map.first_edge) % map.edges : i];
        if (!(*seen & class_of(map.counts[i])))
            novelty = MAX_OF(novelty, *seen ? NOVELTY_COUNT : NOVELTY_EDGE);
        *seen |= class_of(map.counts[i]);
    }
    return novelty;
}

struct entry *schedule_add(struct schedule *schedule, const char *path, enum novelty novelty,
                           double seconds)
{
    struct entry *entry = arena_alloc(&schedule->arena, sizeof *entry);
    *entry =
        (struct entry){arena_format(&schedule->arena, "%s", path), novelty, .seconds = seconds};
    ARENA_PUSH(&schedule->arena, schedule->list, schedule->count, entry);
    table_put(&schedule->entries, hash_text(file_name(path), 0), entry);
    return entry;
}

struct entry *schedule_find(const struct schedule *schedule, const char *path)
{
    return table_get(&schedule->entries, hash_text(file_name(path), 0));
}

// A child that data alone has led to new code goes on where its parent was.
void schedule_credit(struct schedule *schedule, struct entry *child, bool by_data)
{
    if (!schedule->current || child->novelty != NOVELTY_EDGE)
        return;
    schedule->current->finds++;
    schedule->current->data_finds += by_data;
    child->finds = child->data_finds = by_data;
}

struct turn schedule_turn(struct schedule *schedule)
{
    static const double seconds[NOVELTIES] = {0.002, 0.005, 0.015};
    struct entry *entry = schedule->current;
    if (!entry)
        return (struct turn){USUAL_TURN, false};
    bool is_deepened = technique_is_on(TECHNIQUE_DEPTH);
    entry->data_finds *= is_deepened;
    double length = (is_deepened ? seconds[entry->novelty] * (1 + MIN_OF(entry->finds, MOST_FINDS))
                                 : seconds[NOVELTY_COUNT]) /
                    (entry->seconds + OVERHEAD_SECONDS);
    struct turn turn = {(uint32_t)MIN_OF(MAX_OF(length, SHORTEST_TURN), LONGEST_TURN),
                        entry->data_finds > 0 && 2 * entry->data_finds >= entry->finds};
    schedule->planned_runs = 0.99 * schedule->planned_runs + turn.length;
    schedule->planned_seconds =
        0.99 * schedule->planned_seconds + turn.length * (entry->seconds + OVERHEAD_SECONDS);
    entry->turns++;
    entry->finds = entry->data_finds = 0;
    return turn;
}

uint32_t schedule_repay(const struct schedule *schedule, double seconds)
{
    double runs = seconds * (100 - CMPLOG_PERCENT) / CMPLOG_PERCENT * schedule->planned_runs /
                  (schedule->planned_seconds + OVERHEAD_SECONDS);
    return (uint32_t)MIN_OF(runs, LONGEST_REPAYMENT);
}

struct entry *schedule_invite(struct schedule *schedule, struct rng *rng)
{
    static const uint32_t worths[NOVELTIES] = {100, 400, 3000};
    uint32_t total = 0;
    for (int i = 0; i < CANDIDATES && schedule->count; i++) {
        uint32_t among = i == 0 ? MIN_OF(schedule->count, NEWEST) : schedule->count;
        struct entry *entry = schedule->list[schedule->count - 1 - rng_below(rng, among)];
        uint32_t worth = worths[entry->novelty] * (1 + MIN_OF(entry->finds, MOST_FINDS));
        if (rng_takes(rng, &total, 1 + worth / (1 + entry->turns)))
            schedule->current = entry;
    }
    return schedule->current;
}
