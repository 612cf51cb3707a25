#include "afl-mutator/turn.h"

#include "afl-mutator/context.h"
#include "afl-mutator/dye.h"
#include "afl-mutator/intake.h"
#include "afl-mutator/mutations/mutations.h"
#include "afl-mutator/pace.h"
#include "base/clock.h"
#include "learn/trial.h"
#include "prog/binary.h"
#include "prog/refine/refine.h"
#include "prog/technique.h"

#include <math.h>
#include <string.h>

#define TURN_SECONDS 0.003
#define LONGEST_TURN 0.03    // That is added for a slow parent, whose start is soon replayed.
#define ENTRY_SECONDS 0.3e-6 // More for each entry, since a draw looks at all of them.
#define NEW_SHARE 0.03       // Of the time, for programs that owe nothing to a parent.
#define CHILD_SECONDS 10e-6  // To make one.

enum {
    TRIES = 16,
    LEAST_RUNS = 16,
    PARTNER_USES = 8,
    WASHED_PERCENT = 80,
    COMPARING_PERCENT = 35, // Of the bursts that mutate an attempt.
};

struct turn {
    struct engine *engine;
    const struct entry *entry; // NULL for programs that are new.
    enum style style;
    struct burst burst;                          // Its function is NULL outside one.
    uint32_t swept, swept_after[BATCH_PROGRAMS]; // The cursor of mutate_sweep.
    uint32_t left;                               // Programs.
    double end;
    double pace;     // Seconds that a child takes, as far as is known.
    unsigned passed; // The throttle's level that the parent has got past.
    bool has_clues;
    struct dye dye;
    uint32_t partner_uses;
    uint8_t header[WIRE_HEADER_SIZE]; // The parent's, which stands for all but its payload.
    struct child children[BATCH_PROGRAMS];
    double finds;
};

static struct prog *load_partner(void *context)
{
    struct turn *turn = context;
    struct engine *engine = turn->engine;
    if (turn->partner_uses++ % PARTNER_USES == 0) {
        const struct entry *entry =
            turn->burst.partner ? turn->burst.partner
                                : schedule_partner(&engine->schedule, &engine->rng,
                                                   turn->entry ? turn->entry->function : NULL);
        if (!entry ||
            !binary_decode(&engine->partner, entry->program.bytes, entry->program.size, NULL))
            prog_clear(&engine->partner);
    }
    return engine->partner.count ? &engine->partner : NULL;
}

static struct prog *load_setter(void *context, const struct sort *sort)
{
    struct engine *engine = ((struct turn *)context)->engine;
    const struct entry *entry = search_pick_setter(&engine->search, sort, &engine->rng);
    return entry && binary_decode(&engine->setter, entry->program.bytes, entry->program.size, NULL)
               ? &engine->setter
               : NULL;
}

static struct clues *load_clues(void *context)
{
    struct turn *turn = context;
    struct engine *engine = turn->engine;
    struct learner *learner = engine->learning.learner;
    bool is_slow = engine->mutator.is_slow;
    if (turn->has_clues)
        return &engine->clues;
    if (is_slow && !fairness_has_time(&engine->fairness, engine->screen->slow_ms))
        return NULL;
    double start = clock_now();
    bool ran =
        learner_run(learner, &engine->parent, RUN_COMPARE, pace_limit_ms(turn->entry->seconds))
            ->outcome != OUTCOME_REFUSED;
    if (is_slow)
        fairness_charge(&engine->fairness, clock_now() - start);
    clues_gather(&engine->clues, ran ? runner_comparisons(learner->runner) : NULL, &engine->parent,
                 &engine->rng);
    turn->end += clock_now() - start;
    turn->has_clues = true;
    return &engine->clues;
}

static const struct language *load_language(void *context, const struct stmt *text,
                                            uint32_t *viable)
{
    const struct turn *turn = context;
    struct engine *engine = turn->engine;
    const struct entry *entry = turn->entry;
    if (entry->is_read && !entry->has_worked && text->index == entry->text &&
        !engine->mutator.lineage.count)
        *viable = entry->viable;
    return studies_language(&engine->studies, pick_taker_key(&engine->mutator.generator, text));
}

// True once in 2^level times.
static bool passes(struct engine *engine, unsigned level)
{
    return level == 0 || rng_below(&engine->rng, 1U << level) == 0;
}

static bool load_parent(struct turn *turn)
{
    struct engine *engine = turn->engine;
    struct prog *parent = &engine->parent;
    const struct throttle *throttle = &engine->learning.throttle;
    struct generator generator = {
        .prog = parent, .rules = engine->learning.learner->rules, .rng = &engine->rng};
    if (!binary_decode(parent, turn->entry->program.bytes, turn->entry->program.size, NULL) ||
        !refine_track(parent, generator.rules))
        return false;
    trial_by_coverage(engine->learning.learner, parent);
    turn->passed = throttle_level(throttle, parent);
    // A parent may have no need of the call that is braked.
    if (!passes(engine, turn->passed)) {
        turn->passed = 0;
        if (!throttle_strip(throttle, parent))
            return false;
    }
    if (!refine(&generator) || !binary_encode(parent, &engine->encoded, NULL))
        return false;
    memcpy(turn->header, engine->encoded.data, sizeof turn->header);
    heats_apply(&engine->heats, &generator);
    for (uint32_t i = 0; i < parent->count; i++)
        parent->stmts[i]->is_phrased =
            pick_is_text(parent->stmts[i]) &&
            studies_language(&engine->studies, pick_taker_key(&generator, parent->stmts[i]));
    return true;
}

static bool mutate_parent(struct turn *turn)
{
    static const enum focus foci[STYLES] = {[STYLE_VALUES] = FOCUS_VALUES,
                                            [STYLE_COMPARE] = FOCUS_COMPARE,
                                            [STYLE_TEXT] = FOCUS_TEXT,
                                            [STYLE_CALLS] = FOCUS_CALLS};
    struct engine *engine = turn->engine;
    struct mutator *mutator = &engine->mutator;
    prog_copy(&engine->child, &engine->parent);
    if (turn->burst.function && turn->style != STYLE_COMPARE) {
        mutator->focus = rng_percent(&engine->rng, 50) ? FOCUS_ANY_VALUES : FOCUS_ANY;
        return turn->burst.appends ? mutate_aim(mutator, turn->burst.function) : mutate(mutator);
    }
    mutator->focus = foci[turn->style];
    if (turn->style == STYLE_SWEEP)
        return mutate_sweep(mutator, &turn->swept);
    bool is_made = mutate(mutator);
    if (mutator->reach <= CHANGES_VALUES && rng_percent(&engine->rng, WASHED_PERCENT))
        dye_wash(&turn->dye, &engine->child);
    return is_made;
}

// Refining takes longer than running a small program. No payload can break a rule, and another size
// of a buffer seldom does, so for that it is put off until the program finds something.
static bool may_skip_refining(const struct turn *turn, const struct child *child)
{
    const struct engine *engine = turn->engine;
    return memcmp(engine->encoded.data, turn->header, sizeof turn->header) == 0 ||
           (engine->mutator.reach == CHANGES_DATA && child->heat && !child->heat->is_strict);
}

// Leaves it in the engine's `encoded`.
static bool make_child(struct turn *turn, struct child *child)
{
    struct engine *engine = turn->engine;
    struct mutator *mutator = &engine->mutator;
    struct prog *prog = &engine->child;
    if (!(turn->entry ? mutate_parent(turn) : mutate_generate(mutator, turn->burst.function)))
        return false;
    bool keeps_calls = turn->entry && mutator->reach <= CHANGES_VALUES;
    *child = (struct child){
        .function = keeps_calls ? turn->entry->function : NULL,
        .context = keeps_calls ? turn->entry->context : 0,
        .lineage = mutator->lineage,
        .heat = keeps_calls && prog->touched ? engine->heats.of_loads[prog->touched->index] : NULL};
    if (keeps_calls && binary_encode(prog, &engine->encoded, NULL) &&
        may_skip_refining(turn, child))
        return true;
    if (!mutate_finish(mutator))
        return false;
    child->function = prog_target(prog)->function;
    child->context = context_of(prog, engine->learning.learner->rules);
    unsigned level = throttle_level(&engine->learning.throttle, prog);
    return passes(engine, level - MIN_OF(level, turn->passed)) &&
           !fairness_is_too_slow(&engine->fairness, prog) &&
           binary_encode(prog, &engine->encoded, NULL);
}

static bool is_swept(const struct turn *turn)
{
    return turn->style == STYLE_SWEEP &&
           turn->swept >= SWEEP_ROUNDS * turn->engine->api->function_count;
}

static void fill_lot(struct turn *turn)
{
    struct lot *lot = &turn->engine->lot;
    double fitting = fmax((turn->end - clock_now()) / (CHILD_SECONDS + turn->pace), 0) + 1;
    uint32_t wanted = MIN_OF((uint32_t)MIN_OF(fitting, BATCH_PROGRAMS), turn->left);
    lot->count = 0;
    lot->is_costly = pace_is_costly(turn->entry);
    for (uint32_t failures = 0; lot->count < wanted && failures < TRIES && !is_swept(turn);) {
        failures = make_child(turn, &turn->children[lot->count]) ? 0 : failures + 1;
        turn->swept_after[lot->count] = turn->swept;
        if (!failures)
            lot_add(lot, &turn->engine->encoded, turn->children[lot->count].context);
    }
    turn->left = lot->count < wanted ? 0 : turn->left - wanted;
}

// Gives the seconds that went on taking in finds, which are no measure of the parent.
static double run_lot(struct turn *turn)
{
    struct engine *engine = turn->engine;
    const struct lot *lot = &engine->lot;
    bool is_slow = turn->entry && fairness_is_slow(&engine->fairness, &engine->parent);
    struct sight sights[BATCH_PROGRAMS];
    double apart = 0;
    for (uint32_t i = 0, end = 0; i < lot->count; i++) {
        if (i == end && i > 0 && clock_now() > turn->end + apart + TURN_SECONDS) {
            turn->swept = turn->swept_after[i - 1];
            break;
        }
        if (i == end)
            end = screen_run(engine->screen, lot, i, pace_timeout_ms(engine->screen, turn->entry),
                             fairness_limit(&engine->fairness, engine->screen->slow_ms, is_slow),
                             sights);
        turn->pace += (sights[i].seconds - turn->pace) / 4;
        struct gain gain =
            intake_child(engine, lot_program(lot, i), &turn->children[i], &sights[i]);
        turn->finds += gain.worth;
        apart += gain.seconds;
    }
    return apart;
}

static void plan_comparing(struct turn *turn)
{
    double start = clock_now();
    if (!turn->entry->is_slow && technique_is_on(TECHNIQUE_DYE))
        turn->dye = dye_parent(turn->engine, turn->entry);
    turn->end += clock_now() - start;
    const struct clues *clues = load_clues(turn);
    if (clues)
        turn->left = clues->places + 2 * clues->loose_count;
}

// Gives the seconds that it took.
static double play(struct turn *turn, double seconds)
{
    struct engine *engine = turn->engine;
    struct mutator *mutator = &engine->mutator;
    double start = clock_now(), apart = 0;
    turn->end = start + seconds;
    if (turn->entry && !load_parent(turn)) {
        if (!turn->burst.function)
            return seconds;
        turn->entry = NULL;
        turn->style = STYLE_VALUES;
    }
    turn->pace = turn->entry ? turn->entry->seconds : CHILD_SECONDS;
    turn->end += MIN_OF(LEAST_RUNS * turn->pace, LONGEST_TURN);
    mutator->partner = load_partner;
    mutator->setter = load_setter;
    mutator->clues = load_clues;
    mutator->language = turn->entry ? load_language : NULL;
    mutator->context = turn;
    // In a burst, only the function that is sought may be tracked.
    mutator->ends_early = turn->burst.function || (turn->entry && turn->entry->ends_early);
    mutator->is_slow = turn->entry && fairness_has_slow_target(&engine->fairness, &engine->parent);
    if (turn->entry && turn->style == STYLE_COMPARE)
        plan_comparing(turn);
    do {
        fill_lot(turn);
        double more = run_lot(turn);
        apart += more;
        turn->end += more;
    } while (turn->left && clock_now() < turn->end);
    return clock_now() - start - apart;
}

static void take_burst(struct engine *engine, const struct burst *burst)
{
    struct turn turn = {engine, burst->parent, .burst = *burst, .left = burst->length};
    if (burst->parent && !burst->appends && rng_percent(&engine->rng, COMPARING_PERCENT))
        turn.style = STYLE_COMPARE;
    search_charge(&engine->search, play(&turn, BURST_SECONDS));
}

void turn_take(struct engine *engine)
{
    struct schedule *schedule = &engine->schedule;
    struct turn turn = {engine, .left = UINT32_MAX};
    double seconds = TURN_SECONDS + ENTRY_SECONDS * schedule->count;
    if (search_begin(&engine->search, engine->learning.learner->rules, &engine->rng, &turn.burst)) {
        take_burst(engine, &turn.burst);
        return;
    }
    double start = clock_now();
    if (!schedule->count || share_is_open(&engine->generating, start)) {
        search_repay(&engine->search, play(&turn, seconds));
        share_pay(&engine->generating, start, NEW_SHARE);
        return;
    }
    struct entry *entry = schedule_pick(schedule, &engine->rng, &turn.style);
    turn.entry = entry;
    turn.swept = entry->swept;
    double spent = play(&turn, seconds);
    entry->swept = turn.swept;
    search_repay(&engine->search, spent);
    // A turn that soon had nothing to try must not come again at once.
    schedule_charge(schedule, entry, turn.style, MAX_OF(spent, seconds), turn.finds);
    if (is_swept(&turn))
        schedule_close(schedule, entry, STYLE_SWEEP);
}
