#include "afl-mutator/schedule.h"

#include "base/hash.h"

#include <math.h>

#define PATIENCE 0.008 // Seconds that halve an entry's promise,
#define QUICK_SECONDS 20e-6
#define PATIENCE_RUNS 20   // besides those of so many executions.
#define PRIOR_FINDS 3.0    // By which a function's record is held near the average.
#define LONGEST_RECORD 200 // In finds.
#define LEAST_MEMORY 2.0   // Seconds for which a style's record lasts.

enum {
    CLOSEST_PERCENT = 60, // Of the turns, for entries that come closest to changed code.
};

// The entries of one function.
struct kin {
    struct entry **list;
    uint32_t count;
    struct record records[STYLES];
    float luck[STYLES]; // Its finds over those that were expected.
};

// All that a draw reads of an entry.
struct chance {
    const struct kin *kin;
    float promise[STYLES];
    uint16_t class, closeness;
};

void schedule_free(struct schedule *schedule)
{
    table_free(&schedule->by_hash);
    table_free(&schedule->kin);
    arena_free(&schedule->arena);
}

static struct kin *kin_of(struct schedule *schedule, const struct function *function)
{
    struct kin *kin = table_obtain(&schedule->kin, function->hash, &schedule->arena, sizeof *kin);
    for (enum style style = 0; !kin->count && style < STYLES; style++)
        kin->luck[style] = 1;
    return kin;
}

static float promise_of(const struct entry *entry, enum style style)
{
    static const double worths[NOVELTIES] = {0.1, 0.3, 0.2, 0.5, 1};
    double worth = worths[entry->novelty] * (1 + log2(MAX_OF(entry->new_edges, 1)) / 3);
    double age = entry->spent[style] / (PATIENCE + PATIENCE_RUNS * entry->seconds);
    return (float)(worth * sqrt(1.0 + entry->finds[style]) / (1 + age));
}

struct entry *schedule_add(struct schedule *schedule, struct entry entry)
{
    struct arena *arena = &schedule->arena;
    entry.program.bytes = arena_copy(arena, entry.program.bytes, entry.program.size);
    entry.index = schedule->count;
    struct entry *added = arena_copy(arena, &entry, sizeof entry);
    struct kin *kin = kin_of(schedule, entry.function);
    int speed = ilogb(1 + entry.seconds / QUICK_SECONDS);
    struct chance chance = {
        kin, .class = (uint16_t)(entry.novelty * SPEEDS + (uint32_t)MIN_OF(speed, SPEEDS - 1)),
        .closeness = entry.closeness};
    schedule->closest = MAX_OF(schedule->closest, entry.closeness);
    for (enum style style = 0; style < STYLES; style++)
        chance.promise[style] = promise_of(added, style);
    ARENA_PUSH(arena, kin->list, kin->count, added);
    ARENA_PUSH(arena, schedule->chances, entry.index, chance);
    ARENA_PUSH(arena, schedule->list, schedule->count, added);
    table_put(&schedule->by_hash, hash_bytes(entry.program.bytes, entry.program.size, 0), added);
    return added;
}

struct entry *schedule_find(const struct schedule *schedule, struct word program)
{
    return table_get(&schedule->by_hash, hash_bytes(program.bytes, program.size, 0));
}

// Finds a second, for an entry of full promise. A style that is little used looks ever better.
static double rate_of(const struct schedule *schedule, enum style style)
{
    return (schedule->styles[style].finds + 1) / (schedule->styles[style].expected + PATIENCE);
}

static double luck_of(const struct record *record)
{
    return (record->finds + PRIOR_FINDS) / (record->expected + PRIOR_FINDS);
}

struct odds {
    float styles[STYLES], classes[NOVELTIES * SPEEDS];
    uint32_t least_closeness;
};

static float weight_of(const struct chance *chance, const struct odds *odds, enum style style)
{
    float expected = chance->promise[style] * chance->kin->luck[style] * odds->styles[style] *
                     odds->classes[chance->class];
    return expected * expected;
}

static float weight_in_all(const struct chance *chance, const struct odds *odds)
{
    float sum = 0;
    if (chance->closeness < odds->least_closeness)
        return 0;
    for (enum style style = 0; style < STYLES; style++)
        sum += weight_of(chance, odds, style);
    return sum;
}

struct entry *schedule_pick(struct schedule *schedule, struct rng *rng, enum style *style)
{
    struct odds odds = {.least_closeness = schedule->closest};
    while (odds.least_closeness && !rng_percent(rng, CLOSEST_PERCENT))
        odds.least_closeness--;
    for (enum style each = 0; each < STYLES; each++)
        odds.styles[each] = (float)rate_of(schedule, each);
    for (size_t i = 0; i < COUNT_OF(odds.classes); i++)
        odds.classes[i] = (float)luck_of(&schedule->classes[i]);
    double mark = 0;
    for (uint32_t i = 0; i < schedule->count; i++)
        mark += weight_in_all(&schedule->chances[i], &odds);
    mark *= rng_below(rng, 1 << 30) / (double)(1 << 30);
    // The newest have most of the weight.
    const struct chance *chance = &schedule->chances[schedule->count - 1];
    for (; chance > schedule->chances && mark >= weight_in_all(chance, &odds); chance--)
        mark -= weight_in_all(chance, &odds);
    for (*style = STYLES - 1; *style > 0 && mark >= weight_of(chance, &odds, *style); --*style)
        mark -= weight_of(chance, &odds, *style);
    return schedule->list[chance - schedule->chances];
}

const struct entry *schedule_partner(const struct schedule *schedule, struct rng *rng,
                                     const struct function *function)
{
    const struct kin *kin =
        function && rng_percent(rng, 50) ? table_get(&schedule->kin, function->hash) : NULL;
    if (kin)
        return kin->list[rng_below(rng, kin->count)];
    return schedule->count ? schedule->list[rng_below(rng, schedule->count)] : NULL;
}

static void fade(struct record *record, double factor)
{
    *record = (struct record){record->finds * factor, record->expected * factor};
}

static void add_turn(struct record *record, double finds, double expected)
{
    record->finds += finds;
    record->expected += expected;
    fade(record, fmin(LONGEST_RECORD / (record->finds + record->expected), 1));
}

// Each factor is held against what the others would have expected.
void schedule_charge(struct schedule *schedule, struct entry *entry, enum style style,
                     double seconds, double finds)
{
    float *promise = &schedule->chances[entry->index].promise[style];
    struct record *class = &schedule->classes[schedule->chances[entry->index].class];
    struct kin *kin = kin_of(schedule, entry->function);
    double exposure = *promise * seconds, rate = rate_of(schedule, style);
    double kin_luck = kin->luck[style], class_luck = luck_of(class);
    add_turn(&kin->records[style], finds, exposure * rate * class_luck);
    add_turn(class, finds, exposure * rate * kin_luck);
    kin->luck[style] = (float)luck_of(&kin->records[style]);
    schedule->styles[style].finds += finds;
    schedule->styles[style].expected += exposure * kin_luck * class_luck;
    schedule->seconds += seconds;
    for (enum style each = 0; each < STYLES; each++)
        fade(&schedule->styles[each], exp(-seconds / (LEAST_MEMORY + schedule->seconds / 10)));
    entry->spent[style] += (float)seconds;
    entry->finds[style] = (float)(entry->finds[style] / 2 + finds);
    *promise = promise_of(entry, style);
}

void schedule_close(struct schedule *schedule, const struct entry *entry, enum style style)
{
    schedule->chances[entry->index].promise[style] = 0;
}

void schedule_shelve(struct schedule *schedule, struct entry *entry)
{
    entry->is_shelved = true;
    for (enum style style = 0; style < STYLES; style++)
        schedule_close(schedule, entry, style);
}

void schedule_open(struct schedule *schedule, const struct function *function, enum style style)
{
    const struct kin *kin = kin_of(schedule, function);
    for (uint32_t i = 0; i < kin->count; i++)
        if (!kin->list[i]->is_shelved)
            schedule->chances[kin->list[i]->index].promise[style] = promise_of(kin->list[i], style);
}
