// Which program is mutated next, and how. Each entry has a turn of each style. What a turn is
// expected to find is a product: of how new the entry is and how little time it has had, of what
// turns of that style have found of late, and of the luck of the entry's function, and of entries
// that are as new and as quick. Turns are drawn by the square of that.
#ifndef AFL_MUTATOR_SCHEDULE_H
#define AFL_MUTATOR_SCHEDULE_H

#include "api/api.h"
#include "base/rng.h"
#include "base/table.h"
#include "protocol/aim.h"

// What an entry added.
enum novelty {
    NOVELTY_NONE,
    NOVELTY_FUNCTION, // Its function had never run such an edge or so many, or given such a result.
    NOVELTY_COUNT,    // An edge ran more often than ever.
    NOVELTY_SPEED,    // An edge ran in a far quicker program than ever.
    NOVELTY_EDGE,
    NOVELTIES,
};

enum style {
    STYLE_VALUES,
    STYLE_COMPARE, // Values become what they were compared with.
    STYLE_TEXT,    // Texts are rewritten within their language.
    STYLE_CALLS,
    STYLE_SWEEP, // Each function in turn is added.
    STYLES,
};

struct entry {
    struct word program; // In its binary form.
    const char *name;    // Of its file in the queue, or NULL.
    const struct function *function;
    uint32_t context;
    enum novelty novelty;
    enum closeness closeness;
    uint32_t new_edges;
    double seconds; // For one execution.
    bool ends_early, has_worked;
    bool is_shelved;       // It is not to be mutated.
    bool is_slow;          // It calls a function that is.
    bool is_read;          // Its text has been held against its language. Then,
    uint32_t text, viable; // that statement has so many bytes that the library accepts.
    uint32_t swept;        // The cursor of mutate_sweep.
    uint32_t index;
    float spent[STYLES], finds[STYLES];
};

// What turns have found, and what they were expected to.
struct record {
    double finds, expected;
};

enum {
    SPEEDS = 10, // Classes, each half as fast as the last.
};

// A zeroed schedule is empty.
struct schedule {
    struct arena arena;
    struct table by_hash; // Of their programs.
    struct entry **list;
    struct chance *chances; // One for each of those.
    uint32_t count;
    struct table kin; // By function.
    struct record styles[STYLES], classes[NOVELTIES * SPEEDS];
    double seconds;         // Of all turns.
    enum closeness closest; // Of any entry.
};

void schedule_free(struct schedule *schedule);
// Adds a copy of `entry`, and of its program.
struct entry *schedule_add(struct schedule *schedule, struct entry entry);
// NULL if no entry has this program.
struct entry *schedule_find(const struct schedule *schedule, struct word program);

// There must be an entry.
struct entry *schedule_pick(struct schedule *schedule, struct rng *rng, enum style *style);
// Any entry to borrow from, but more often one of this function, which may be NULL.
const struct entry *schedule_partner(const struct schedule *schedule, struct rng *rng,
                                     const struct function *function);
// Records a turn, whose finds were worth so much.
void schedule_charge(struct schedule *schedule, struct entry *entry, enum style style,
                     double seconds, double finds);
// The entries that a function has now get turns of this style, unless they are shelved.
void schedule_open(struct schedule *schedule, const struct function *function, enum style style);
// The entry has no more turns of this style.
void schedule_close(struct schedule *schedule, const struct entry *entry, enum style style);
// Nor of any other, ever.
void schedule_shelve(struct schedule *schedule, struct entry *entry);

#endif
