#include "afl-mutator/search.h"

#include "api/lexicon.h"
#include "api/names.h"
#include "prog/generate/pool.h"

#define MOST_SHARE 0.5    // Of the time,
#define HALF_PRESSURE 3.0 // and the sum of weights that gets half of that.
#define DRY_SECONDS 2.0   // Of bursts with no first success, that halve their share.
#define IDLE_SECONDS 0.1
#define LONGEST_REST 2.0
#define PATIENCE 8.0    // Bursts that halve a weight.
#define WORKER_WEIGHT 6 // Most of a library's code lies behind a few such functions.
#define AVOIDED_WEIGHT 0.25
#define BLOCKED_WEIGHT 0.1 // A field or a cast may yet give what no maker does.

enum {
    KEPT = 6, // Entries for a function.
    CANDIDATES = 8,
    MOST_MAKERS = 64,
    NEWEST = 4,
    RICH = 256, // Edges, past which a call is no likelier to leave a rich state.
    APPENDING_BURST = 12,
    MUTATING_BURST = 48,
    HASTE = 4,         // Bursts by which a first success brings the next weighing forward.
    LONGEST_CHAIN = 3, // Of makers that wait for each other.
};

struct aim {
    bool has_worked;
    // Those in which it worked, or until then, its attempts. The first has most edges, and the
    // others take turns.
    const struct entry *entries[KEPT];
    uint32_t count;
    uint32_t edges;
    uint32_t bursts;
    uint32_t proofs_seen; // Of its sorts, at its latest burst.
    double waiting;       // How many functions wait for it, itself included.
};

struct progress {
    const struct function **proofs; // Those that make or take the sort and have worked, in order.
    uint32_t proof_count;
    const struct entry **setters;
    uint32_t setter_count;
    double waiting; // Functions that take it and have not worked.
};

void search_free(struct search *search)
{
    table_free(&search->sorts);
    arena_free(&search->arena);
}

static struct aim *aim_of(struct search *search, const struct rules *rules,
                          const struct function *function)
{
    if (!search->aims) {
        search->aims = arena_alloc(&search->arena, rules->api->function_count * sizeof(struct aim));
        search->sums = arena_alloc(&search->arena, rules->api->function_count * sizeof(double));
    }
    return &search->aims[function->id];
}

static struct progress *progress_of(struct search *search, const struct sort *sort)
{
    return table_obtain(&search->sorts, pool_key_of_sort(sort), &search->arena,
                        sizeof(struct progress));
}

// Of an argument; or for `index` just past those, of the result.
static const struct sort *sort_at(const struct rules *rules, const struct function *function,
                                  uint32_t index)
{
    const struct subject *subject = rules_of(rules, function);
    return index < function->param_count ? subject->usages[index].sort : subject->result.sort;
}

// That of the object that it works on.
static const struct sort *own_sort(const struct rules *rules, const struct function *function)
{
    return function->param_count ? sort_at(rules, function, 0) : NULL;
}

// As sort_at, or of what it stores through that argument.
static const struct sort *sort_met(const struct rules *rules, const struct function *function,
                                   uint32_t index)
{
    const struct sort *sort = sort_at(rules, function, index);
    const struct type *type = index < function->param_count ? function->params[index].type : NULL;
    return sort || !type || type->kind != TYPE_POINTER ? sort : rules_sort(rules, type->target);
}

static void note_first_success(struct search *search, const struct rules *rules,
                               const struct function *function)
{
    for (uint32_t i = 0; i <= function->param_count; i++) {
        const struct sort *sort = sort_met(rules, function, i);
        struct progress *progress = sort ? progress_of(search, sort) : NULL;
        if (progress &&
            (!progress->proof_count || progress->proofs[progress->proof_count - 1] != function))
            ARENA_PUSH(&search->arena, progress->proofs, progress->proof_count, function);
    }
}

void search_note(struct search *search, const struct rules *rules, struct rng *rng,
                 const struct entry *entry, uint32_t edges)
{
    bool has_worked = entry->has_worked;
    const struct function *function = entry->function;
    struct aim *aim = aim_of(search, rules, function);
    if (has_worked && !aim->has_worked) {
        *aim = (struct aim){.has_worked = true};
        note_first_success(search, rules, function);
        search->dry_seconds /= 2;
        search->next_weighing -= MIN_OF(search->next_weighing, HASTE);
    }
    if (has_worked && entry->novelty != NOVELTY_COUNT && own_sort(rules, function) &&
        name_means(function->name, MEANING_SETTER)) {
        struct progress *progress = progress_of(search, own_sort(rules, function));
        ARENA_PUSH(&search->arena, progress->setters, progress->setter_count, entry);
    }
    if (has_worked != aim->has_worked ||
        (has_worked && aim->count && entry->novelty == NOVELTY_NONE))
        return;
    // An attempt that gets further earns the function more time.
    if (!has_worked && entry->novelty == NOVELTY_EDGE)
        aim->bursts -= aim->bursts / 4;
    uint32_t place = aim->count < KEPT ? aim->count++ : 1 + rng_below(rng, KEPT - 1);
    aim->entries[place] = entry;
    if (edges > aim->edges) {
        aim->edges = edges;
        aim->entries[place] = aim->entries[0];
        aim->entries[0] = entry;
    }
}

// One that has many entries, as it takes many kinds of request, is the likelier.
const struct entry *search_pick_setter(struct search *search, const struct sort *sort,
                                       struct rng *rng)
{
    const struct progress *progress = progress_of(search, sort);
    return progress->setter_count ? progress->setters[rng_below(rng, progress->setter_count)]
                                  : NULL;
}

static bool is_sought(struct search *search, const struct rules *rules,
                      const struct function *function)
{
    const struct subject *subject = rules_of(rules, function);
    return !aim_of(search, rules, function)->has_worked && subject->is_target;
}

// A sort that it takes, and that only the library makes and has not yet; else NULL.
static const struct sort *find_lack(struct search *search, const struct rules *rules,
                                    const struct function *function)
{
    for (uint32_t i = 0; i < function->param_count; i++) {
        const struct sort *sort = sort_at(rules, function, i);
        if (sort && sort->is_opaque && !progress_of(search, sort)->proof_count)
            return sort;
    }
    return NULL;
}

// Shares a function's claim among the makers of what it lacks: those that lack nothing themselves
// if there are any, and else those that lead further up the chain.
static void pass_on(struct search *search, const struct rules *rules,
                    const struct function *function, double claim, int depth)
{
    const struct sort *lack = find_lack(search, rules, function);
    aim_of(search, rules, function)->waiting += lack ? claim * BLOCKED_WEIGHT : claim;
    const struct function *makers[CANDIDATES];
    uint32_t count = 0;
    for (int pass = 0; lack && depth < LONGEST_CHAIN && !count && pass < 2; pass++) {
        for (uint32_t i = 0; i < MIN_OF(lack->producer_count, MOST_MAKERS) && count < CANDIDATES;
             i++) {
            const struct function *maker = lack->producers[i].function;
            const struct sort *theirs = find_lack(search, rules, maker);
            if (pass ? theirs != lack : !theirs)
                makers[count++] = maker;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        pass_on(search, rules, makers[i], claim / count, depth + 1);
}

// An object is often of little use until it has been opened, or has been given its input.
static double count_behind(struct search *search, const struct rules *rules,
                           const struct function *function)
{
    const struct sort *sort = own_sort(rules, function);
    bool is_gate = rules_of(rules, function)->opens ||
                   name_means(function->name, MEANING_PREPARATION) ||
                   name_means(function->name, MEANING_INPUT_USER);
    return sort && is_gate && !find_lack(search, rules, function)
               ? MIN_OF(progress_of(search, sort)->waiting / 4, PATIENCE)
               : 0;
}

static void count_waiting(struct search *search, const struct rules *rules)
{
    const struct api *api = rules->api;
    for (uint32_t i = 0; i < api->function_count; i++) {
        aim_of(search, rules, api->functions[i])->waiting = 0;
        if (own_sort(rules, api->functions[i]))
            progress_of(search, own_sort(rules, api->functions[i]))->waiting = 0;
    }
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct function *function = api->functions[i];
        if (!is_sought(search, rules, function))
            continue;
        pass_on(search, rules, function, 1, 0);
        if (own_sort(rules, function))
            progress_of(search, own_sort(rules, function))->waiting++;
    }
}

static void weigh(struct search *search, const struct rules *rules)
{
    const struct api *api = rules->api;
    double sum = 0;
    count_waiting(search, rules);
    for (uint32_t i = 0; i < api->function_count; i++) {
        const struct aim *aim = &search->aims[i];
        const struct function *function = api->functions[i];
        // One that keeps faulting may do so only for want of the right state.
        double worth = rules_of(rules, function)->weight < USUAL_WEIGHT ? AVOIDED_WEIGHT : 1;
        worth *= name_means(function->name, MEANING_WORKER) ? WORKER_WEIGHT : 1;
        if (is_sought(search, rules, function))
            sum += worth * (aim->waiting + count_behind(search, rules, function)) /
                   (1 + aim->bursts / PATIENCE);
        search->sums[i] = sum;
    }
    search->next_weighing = 8 + api->function_count / 16;
}

static const struct function *pick_function(const struct search *search, const struct api *api,
                                            struct rng *rng)
{
    double mark = search->sums[api->function_count - 1] * rng_below(rng, 1 << 30) / (1 << 30);
    uint32_t low = 0, high = api->function_count - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (search->sums[middle] > mark)
            high = middle;
        else
            low = middle + 1;
    }
    return api->functions[low];
}

static const struct entry *pick_entry(const struct aim *aim, struct rng *rng)
{
    return aim->entries[rng_percent(rng, 30) ? 0 : rng_below(rng, aim->count)];
}

// A working program on one of the function's sorts. The latest successes and those that did most
// are the richest states, and a function is often named like the one that it follows.
static const struct entry *pick_proof(struct search *search, const struct rules *rules,
                                      const struct function *function, struct rng *rng)
{
    const struct function *picked = NULL;
    uint32_t total = 0;
    for (uint32_t i = 0; i < CANDIDATES * (function->param_count + 1); i++) {
        uint32_t index = i % (function->param_count + 1);
        // A maker may open what another of its sort has written, and closed.
        bool makes = index == function->param_count || !sort_at(rules, function, index);
        const struct sort *sort =
            makes && own_sort(rules, function) ? NULL : sort_met(rules, function, index);
        const struct progress *progress = sort ? progress_of(search, sort) : NULL;
        if (!progress || !progress->proof_count)
            continue;
        uint32_t among =
            rng_percent(rng, 30) ? MIN_OF(progress->proof_count, NEWEST) : progress->proof_count;
        const struct function *other =
            progress->proofs[progress->proof_count - 1 - rng_below(rng, among)];
        bool releases = rules_of(rules, other)->kinds & RULE_BIT(RULE_RELEASE);
        uint32_t worth = MIN_OF(search->aims[other->id].edges, RICH)
                         << MIN_OF(name_overlap(function->name, other->name), 4);
        if (rng_takes(rng, &total, releases && !makes ? 0 : 1 + worth))
            picked = other;
    }
    return picked ? pick_entry(&search->aims[picked->id], rng) : NULL;
}

// New states of its objects give a function new hope.
static void renew(struct search *search, const struct rules *rules, const struct function *function)
{
    struct aim *aim = &search->aims[function->id];
    uint32_t proofs = 0;
    for (uint32_t i = 0; i < function->param_count; i++)
        if (sort_at(rules, function, i))
            proofs += progress_of(search, sort_at(rules, function, i))->proof_count;
    aim->bursts = proofs > aim->proofs_seen ? aim->bursts / 2 : aim->bursts + 1;
    aim->proofs_seen = proofs;
}

static struct burst plan(struct search *search, const struct rules *rules,
                         const struct function *function, struct rng *rng)
{
    const struct aim *aim = &search->aims[function->id];
    struct burst burst = {function, pick_proof(search, rules, function, rng),
                          pick_proof(search, rules, function, rng), .appends = true};
    if (aim->count && rng_percent(rng, burst.parent && own_sort(rules, function) ? 45 : 75)) {
        burst.parent = pick_entry(aim, rng);
        burst.appends = false;
    }
    burst.length = burst.appends ? APPENDING_BURST : MUTATING_BURST;
    renew(search, rules, function);
    return burst;
}

bool search_begin(struct search *search, const struct rules *rules, struct rng *rng,
                  struct burst *burst)
{
    if (search->debt > 0)
        return false;
    if (search->next_weighing-- == 0)
        weigh(search, rules);
    double pressure = search->sums[rules->api->function_count - 1];
    const struct function *function = pick_function(search, rules->api, rng);
    if (!is_sought(search, rules, function)) {
        search->debt = pressure > 0 ? 0 : IDLE_SECONDS;
        return false;
    }
    *burst = plan(search, rules, function, rng);
    search->share = MOST_SHARE * pressure / (pressure + HALF_PRESSURE) /
                    (1 + search->dry_seconds / DRY_SECONDS);
    return true;
}

void search_charge(struct search *search, double seconds)
{
    search->dry_seconds += seconds;
    search->debt += MIN_OF(seconds * (1 - search->share) / search->share, LONGEST_REST);
}

void search_repay(struct search *search, double seconds)
{
    search->debt = MAX_OF(search->debt - seconds, -BURST_SECONDS);
}
